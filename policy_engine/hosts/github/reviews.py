"""Each person's standing review of a pull request, with the commit that they really saw."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import Any

from ..client import Client, segment, unless_absent
from ..interface import APPROVED, CHANGES_REQUESTED, Review, may_dismiss
from .bases import base_changes, timeline_of
from .people import person_of

_DISMISSED = "dismissed"
_MOVED = "GitHub has moved it to a commit that was pushed later"
_time = datetime.fromisoformat


class Reviews:
    def __init__(self, api: Client, repository: str, pull: dict[str, Any]) -> None:
        self._api = api
        self._repository = repository
        self._pull = pull

    def __iter__(self) -> Iterator[Review]:
        standing: dict[object, Review] = {}
        for review in map(
            _review, self._api.pages(f"{self._repository}/pulls/{segment(self._pull['number'])}/reviews")
        ):
            if review.state in (APPROVED, CHANGES_REQUESTED, _DISMISSED):
                standing[review.reviewer.id if review.reviewer else review.id] = review
            elif review.state not in ("commented", "pending"):  # These take nothing back.
                raise ValueError(f"a review is `{review.state}`")
        for review in standing.values():
            if review.state == _DISMISSED:
                yield from self._set_aside(review)
            else:
                yield self._as_seen(review) if review.state == APPROVED else review

    def _set_aside(self, review: Review) -> Iterator[Review]:
        author = person_of(self._pull["user"])
        for event in (each for each in self._timeline if each.get("event") == "review_dismissed"):
            was = event["dismissed_review"]
            is_of_it = (str(was["review_id"]), was["state"].lower()) == (review.id, CHANGES_REQUESTED)
            if is_of_it and not may_dismiss(person_of(event["actor"]), review.reviewer, author):
                yield review._replace(state=CHANGES_REQUESTED, set_aside=_time(event["created_at"]))

    def _as_seen(self, review: Review) -> Review:
        """GitHub moves an approval to a later commit whose diff it takes to be the same. We do not take its word."""

        def is_later(time: str) -> bool:
            return review.time is None or _time(time) >= review.time

        if review.commit is None:
            return review._replace(doubt="GitHub does not say which commit they saw")
        if any(map(is_later, base_changes(self._timeline))):
            return review._replace(commit=None, doubt="the request has been given another base since")
        arrivals = [each["timestamp"] for each in self._pushes if each["after"] == review.commit]
        # A commit that was there before the review may have been taken away for it, and brought back.
        if arrivals and not any(map(is_later, arrivals)):
            return review
        if arrivals and review.time is not None:
            later = (each for each in reversed(self._pushes) if is_later(each["timestamp"]))
            return review._replace(commit=min(later, key=lambda each: _time(each["timestamp"]))["before"])
        forced = (each for each in self._timeline if each.get("event") == "head_ref_force_pushed")
        is_forced = any(
            each.get("commit_id") in (review.commit, None) and is_later(each["created_at"]) for each in forced
        )
        is_moved = arrivals or is_forced or self._first_ran_after(review.commit, review.time)
        return review._replace(commit=None, doubt=_MOVED) if is_moved else review

    def _first_ran_after(self, commit: str, time: datetime | None) -> bool:
        """Where its push is not shown, a commit is dated by the first workflow that it started."""
        path = f"{self._repository}/actions/runs"
        runs = unless_absent(lambda: self._api.pages(path, "workflow_runs", head_sha=commit)) or ()
        starts = [_time(each["created_at"]) for each in runs if each.get("created_at")]
        return bool(starts) and (time is None or min(starts) > time)

    @cached_property
    def _timeline(self) -> list[dict[str, Any]]:
        return timeline_of(self._api, self._repository, self._pull)

    @cached_property
    def _pushes(self) -> list[dict[str, Any]]:
        """A private fork does not show its pushes to the job's token."""
        head = self._pull["head"]
        if not (source := (head.get("repo") or {}).get("full_name")):
            return []
        return self._api.pages_if_kept(f"/repos/{source}/activity", (403, 404), ref=f"refs/heads/{head['ref']}")


def _review(review: dict[str, Any]) -> Review:
    time = _time(review["submitted_at"]) if review.get("submitted_at") else None
    person, url = person_of(review["user"]), review.get("html_url", "")
    return Review(str(review["id"]), person, review["state"].lower(), url, time, review.get("commit_id"))
