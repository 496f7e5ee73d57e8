"""Decides whether a review counts: who gave it, and whether it is of this very change."""

from functools import cached_property
from typing import NamedTuple

from ..git.changes.change import Change
from ..git.changes.history import committers_of
from ..git.changes.people import addresses_of, goes_by
from ..model.wording import quoted
from .interface import APPROVED, Accounts, Host, Person, Request, Review
from .revisions import Revision, Revisions


class Weighed(NamedTuple):
    review: Review
    objection: str | None
    files: tuple[str, ...] = ()  # the changed paths that an approval still covers


class Scales:
    """`head` is the request's newest revision, which `HEAD` is known to hold."""

    def __init__(self, host: Host, request: Request, change: Change, revisions: Revisions, head: Revision) -> None:
        self._host = host
        self._request = request
        self._change = change
        self._revisions = revisions
        self._head = head

    def weigh(self, reviews: list[Review]) -> list[Weighed]:
        """A request for changes that was set aside stands until somebody has approved the change after that."""
        weighed = list(map(self._alone, reviews))
        times = [each.time for each, objection, _ in weighed if each.state == APPROVED and not objection and each.time]
        return [
            each for each in weighed if not (each.review.set_aside and times and each.review.set_aside < max(times))
        ]

    def _alone(self, review: Review) -> Weighed:
        person = review.reviewer
        if person is None:
            return Weighed(review, "the account is gone")
        if review.state == APPROVED and person.is_bot:
            return Weighed(review, "a bot's approval is no person's")
        if not self._host.may_write(person):
            return Weighed(review, "they may not write to the repository")
        if review.state != APPROVED:
            return Weighed(review, None)
        if self._request.author is not None and person.id == self._request.author.id:
            return Weighed(review, "they opened the request")
        if review.commit is None:
            return Weighed(review, review.doubt)
        if (seen := self._revisions.at(review.commit, review.merge_base)) is None:
            return Weighed(review, f"the commit that they saw, {quoted(review.commit[:12])}, cannot be had")
        if objection := self._authorship(person, seen):
            return Weighed(review, objection)
        return self._bearing(review, seen)

    def _bearing(self, review: Review, seen: Revision) -> Weighed:
        relative, touched = self._change.repository.relative, self._revisions.touched_since(seen, None)
        if review.time is not None and not touched.isdisjoint(seen.edits):
            touched = self._revisions.touched_since(seen, self._host.base_at(review.time))
        versions = (self._head.edits, self._change.edits)
        same = (path for path, edit in seen.edits.items() if any(edit == each.get(path) for each in versions))
        files = tuple(relative(path) for path in same if path not in touched)
        if both := sorted(touched & seen.edits.keys() & self._change.edits.keys()):
            return Weighed(review, f"the base has changed {relative(both[0])} since; merge it, and ask again", files)
        return Weighed(review, None if seen.edits in versions else "the change has been edited since", files)

    def _authorship(self, person: Person, seen: Revision) -> str | None:
        """Whoever amended or rebased a commit before approving is an author. A later rebase costs nothing."""
        git, accounts, login = self._change.repository.git, self._accounts, person.login.lower()
        authors = [*self._head.history.authors, *seen.history.authors, *committers_of(git, seen.history)]
        for author in authors:
            linked = {accounts.by_email.get(address) for address in addresses_of(author)} - {None}
            if login in linked or (not linked and goes_by(author, person.login, person.name)):
                return "they wrote or amended part of the change"
        if login in accounts.authors:
            return "they wrote or amended part of the change"
        if not accounts.is_whole and any(accounts.by_email.keys().isdisjoint(addresses_of(each)) for each in authors):
            return "the host does not list all of the request's commits, so they may have written one"
        return None

    @cached_property
    def _accounts(self) -> Accounts:
        return self._host.accounts()
