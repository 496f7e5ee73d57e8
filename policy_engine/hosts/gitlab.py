"""GitLab, as a job of a merge request's pipeline sees it."""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import Any

from ..model.diagnostics import warn
from ..model.errors import EvaluationError
from .client import Client, HostError, segment
from .interface import APPROVED, CHANGES_REQUESTED, Accounts, Check, CheckState, Person, Request, Review, may_dismiss
from .jobs import GITLAB_TOKEN, HostJob

_DEVELOPER = 30
_ROLES = {"developer": _DEVELOPER, "maintainer": 40, "owner": 50}
_BOT = r"(project|group)_\d+_bot(_\w+|\d*)|service_account_\w+"
_APPROVAL_NOTE = "approved this merge request"
# Other notes quote titles and commits, in which the author can put these words.
_REMOVAL_NOTE = r"(?:requested review from .* and )?removed review request for (.*)"
_ENDED = ("failed", "canceled", "canceling", "skipped")


class GitLab:
    name = "gitlab"
    reference = r"""([^\s"'#,\[\]{}:]+\.ya?ml)\b"""

    def __init__(self, job: HostJob, address: str) -> None:
        variables = os.environ
        self._token, job_token = variables.get(GITLAB_TOKEN, "").strip(), variables.get("CI_JOB_TOKEN", "").strip()
        headers = {"PRIVATE-TOKEN": self._token} if self._token else {"JOB-TOKEN": job_token} if job_token else {}
        self._api = Client("GitLab", address, headers, f"the job needs a token with `read_api` in ${GITLAB_TOKEN}")
        project = variables.get("CI_MERGE_REQUEST_PROJECT_ID") or variables.get("CI_PROJECT_ID", "")
        self._project = f"/projects/{segment(project)}"
        self._path = f"{self._project}/merge_requests/{job.number}"

    def request(self) -> Request:
        found = self._request = self._api.get(self._path)
        return Request(
            found["iid"],
            found.get("web_url", ""),
            found.get("title", ""),
            found.get("description") or "",
            _person(found["author"]),
            found.get("draft", False),
            list(found.get("labels", ())),
            found["target_branch"],
            found["sha"],
        )

    def reviews(self) -> list[Review]:
        url, approvals = self._request.get("web_url", ""), self._approvals()
        requests = self._requests_for_changes(url)
        if not requests and self._request.get("detailed_merge_status") == "requested_changes":
            raise EvaluationError(
                "GitLab says that changes are requested, and not by whom; ask that reviewer to approve"
            )
        reviews = list(requests.values())
        for approval in approvals:
            if (person := _person(approval["user"])) not in requests:
                review = Review(f"approval-{person and person.id}", person, APPROVED, url)
                reviews.append(self._tied(review, approval.get("approved_at")) if person else review)
        return reviews

    def base_at(self, time: datetime) -> str | None:
        for event in self._api.find(f"{self._project}/events", action="pushed", per_page=100) or ():
            push = event.get("push_data") or {}
            is_base = (push.get("ref_type"), push.get("ref")) == ("branch", self._request["target_branch"])
            if is_base and datetime.fromisoformat(event["created_at"]) < time:
                return str(push["commit_to"])
        return None

    def may_write(self, person: Person) -> bool:
        return self._level(f"{self._project}/members/all", person.id) >= _DEVELOPER

    def accounts(self) -> Accounts:
        """GitLab does not say whose a commit is."""
        return Accounts(set(), {})

    def is_by_author_alone(self) -> bool:
        """A push to a request that is closed leaves no note, but a new version once it is reopened."""
        pushes = [note for note in self._events if re.match(r"added \d+ commit", note["body"])]
        heads = {each["head_commit_sha"] for each in self._versions}
        is_accounted_for = 0 < len(heads) <= len(pushes) + 1
        return is_accounted_for and all(_person(note["author"]) == _person(self._request["author"]) for note in pushes)

    def checks(self) -> list[Check]:
        """Those of the newest pipeline of each kind, and of this job's own, which may be of a merge."""
        newest: dict[object, dict[str, Any]] = {}
        for commit in dict.fromkeys(filter(None, (os.environ.get("CI_COMMIT_SHA"), self._request["sha"]))):
            for pipeline in self._api.pages(f"{self._project}/pipelines", sha=commit):
                newest.setdefault(pipeline.get("source"), pipeline)
        return [check for pipeline in newest.values() for check in self._checks_of(pipeline)]

    def is_member(self, owner: str, login: str) -> bool:
        if not owner.startswith("@"):
            raise EvaluationError("GitLab does not tell whose address that is; name the owner as `@login`")
        if owner[1:].lower() == login.lower():
            return True
        person = self._user(login)
        if person is None:
            return False
        if owner.startswith("@@"):
            # A role stands for the project's direct members who have exactly that role.
            return self._level(f"{self._project}/members", person.id) == _ROLES.get(owner[2:].lower().removesuffix("s"))
        if "/" not in owner and self._user(owner[1:]) is not None:
            return False
        group = f"/groups/{segment(owner[1:])}"
        if not (level := self._level(f"{group}/members", person.id)):
            self._api.get(group, with_projects="false")  # A group that the token cannot see gives 404 too.
        return level >= _DEVELOPER

    def comment(self, marker: str, text: str) -> None:
        if not self._token:
            return
        me, notes = self._api.get("/user")["id"], f"{self._path}/notes"
        marked = (each for each in self._api.pages(notes) if each["body"].startswith(marker))
        own = next((each for each in marked if (each["author"] or {}).get("id") == me), None)
        if own is None:
            self._api.send("POST", notes, {"body": text}, may_repeat=False)
        elif own["body"] != text:
            self._api.send("PUT", f"{notes}/{segment(own['id'])}", {"body": text})

    def _requests_for_changes(self, url: str) -> dict[Person, Review]:
        """They are read from the notes, since the author can clear a reviewer's state by removing or asking them."""

        def request_by(person: Person) -> Review:
            return Review(f"changes-{person.id}", person, CHANGES_REQUESTED, url)

        requests: dict[Person, Review] = {}
        present = set(map(_person, self._request.get("reviewers") or ()))
        for note in sorted(self._events, key=lambda each: each["id"]):
            person, removal = _person(note["author"]), re.fullmatch(_REMOVAL_NOTE, note["body"])
            if person and note["body"] == "requested changes":
                requests[person] = request_by(person)
            elif person and note["body"] == _APPROVAL_NOTE:
                requests.pop(person, None)
            for each in [each for each in requests if removal and f"@{each.login}" in re.split("[ ,]", removal[1])]:
                if may_dismiss(person, each, _person(self._request["author"])):
                    del requests[each]
                elif each not in present:
                    requests[each] = requests[each]._replace(set_aside=datetime.fromisoformat(note["created_at"]))
        # A job's own token is not shown the states, and GitLab wrote no such note before version 17.
        for reviewer in self._api.pages(f"{self._path}/reviewers") if present and self._token else ():
            if reviewer["state"] == "requested_changes" and (person := _person(reviewer["user"])):
                requests[person] = request_by(person)
        return requests

    def _approvals(self) -> list[dict[str, Any]]:
        try:
            return list(self._api.get(f"{self._path}/approvals")["approved_by"])
        except HostError as error:
            if self._token or error.status not in (401, 403, 404):
                raise
            # A change that needs no approval must pass without a secret, and no gate opens for want of one.
            warn(f"GitLab shows no approval to a job's own token, so none counts; set ${GITLAB_TOKEN}")
            return []

    def _tied(self, review: Review, stated_time: str | None) -> Review:
        """An approval names no commit. It is of the version of the diff that was the newest at its time."""
        notes = (each for each in self._events if each["body"] == _APPROVAL_NOTE)
        times = (
            [stated_time]
            if stated_time
            else [each["created_at"] for each in notes if _person(each["author"]) == review.reviewer]
        )
        if times and self._versions:
            time = max(map(datetime.fromisoformat, times))
            earlier = [each for each in self._versions if datetime.fromisoformat(each["created_at"]) < time]
            if earlier:
                seen = max(earlier, key=lambda each: each["id"])
                return review._replace(time=time, commit=seen["head_commit_sha"], merge_base=seen["base_commit_sha"])
        elif len(self._versions) == 1:
            (only,) = self._versions
            return review._replace(commit=only["head_commit_sha"], merge_base=only["base_commit_sha"])
        elif self._resets_approvals and self._request.get("detailed_merge_status") not in (
            "checking",
            "approvals_syncing",
        ):
            return review._replace(commit=self._request["sha"])
        return review._replace(doubt="GitLab does not say which commit they saw, and an approval can outlive a push")

    @cached_property
    def _resets_approvals(self) -> bool:
        settings = self._api.find(f"{self._project}/approvals", (403, 404))  # The free edition has none.
        return settings is not None and settings.get("reset_approvals_on_push") is True

    @cached_property
    def _events(self) -> list[dict[str, Any]]:
        """The notes that GitLab itself wrote. Anybody can write a comment with the same words."""
        return [note for note in self._api.pages_if_kept(f"{self._path}/notes") if note.get("system") is True]

    @cached_property
    def _versions(self) -> list[dict[str, Any]]:
        return self._api.pages_if_kept(f"{self._path}/versions")

    def _checks_of(self, pipeline: dict[str, Any]) -> Iterator[Check]:
        path, definition = f"{self._project}/pipelines/{segment(pipeline['id'])}", os.environ.get("CI_CONFIG_PATH")
        definition = definition or ".gitlab-ci.yml"
        is_usual = pipeline.get("source", "push") in ("push", "merge_request_event")
        objection = None if is_usual else "its pipeline was started by hand or from outside, with any variables"
        # One that is kept in another project is out of this change's reach.
        local = None if "@" in definition or "://" in definition else definition
        is_of_head = pipeline.get("sha") in (self._request["sha"], None)
        for job in (*self._api.pages(f"{path}/jobs"), *self._api.pages(f"{path}/bridges")):
            state: CheckState = (
                "success" if job["status"] == "success" else "failure" if job["status"] in _ENDED else "pending"
            )
            yield Check(job["name"], state, definition, job.get("web_url", ""), objection, local, is_of_head)

    def _level(self, members: str, person: int) -> int:
        member = self._api.find(f"{members}/{segment(person)}")
        return int(member["access_level"]) if member and member.get("state", "active") == "active" else 0

    def _user(self, login: str) -> Person | None:
        return next(map(_person, self._api.get("/users", username=login)), None)


def _person(user: dict[str, Any] | None) -> Person | None:
    if not user or user["username"] == "ghost":
        return None
    is_bot = user.get("bot") is True or re.fullmatch(_BOT, user["username"]) is not None
    return Person(user["id"], user["username"], user.get("name") or "", is_bot)
