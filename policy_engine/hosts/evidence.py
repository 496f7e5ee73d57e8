"""What a code host says of a request, as a policy sees it. It is about the commit that is judged, or an error."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from ..git.changes.change import change_of
from ..git.network.remotes import Remote
from ..model.errors import EvaluationError
from ..model.wording import quoted
from ..project.files import Project
from .approvals import Scales, Weighed
from .definitions import Definitions
from .interface import APPROVED, Host, Request
from .jobs import HostJob
from .revisions import Revision, Revisions

T = TypeVar("T")


def host_of(job: HostJob) -> Host | None:
    """Give the host, if the job is about a request. Nothing is asked yet."""
    if not (job.number or job.queued_on or job.started_by):
        return None
    if job.host == "github" and (address := os.environ.get("GITHUB_API_URL")):
        from .github import GitHub

        return GitHub(job, address)
    if job.host == "gitlab" and (address := os.environ.get("CI_API_V4_URL")):
        from .gitlab import GitLab

        return GitLab(job, address)
    return None


@contextmanager
def understood() -> Iterator[None]:
    """Turn an answer of the wrong shape into an error."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise EvaluationError(f"the code host's answer is not understood ({type(error).__name__}: {error})") from None


class HostEvidence:
    """`base` is the job's base commit. `branch` is its name, unless the user chose the base."""

    def __init__(self, host: Host, base: str, branch: str | None, remote: Remote | None) -> None:
        self._host = host
        self._base = base
        self._branch = branch
        self._remote = remote
        self._answers: dict[object, Any] = {}

    def pull_request(self, project: Project) -> dict[str, Any]:
        request = self._opened(project, self._base)[0]
        author = request.author
        by_bot = author is not None and author.is_bot and self._asked("alone", self._host.is_by_author_alone)
        return request._asdict() | {"host": self._host.name, "author": author.login if author else "", "by_bot": by_bot}

    def reviews(self, project: Project, base: str) -> list[dict[str, Any]]:
        return [
            {
                "reviewer": review.reviewer.login if review.reviewer else "",
                "state": review.state,
                "counts": objection is None,
                "objection": objection,
                "files": list(files),
                "url": review.url,
            }
            for review, objection, files in self._weighed(project, base)
        ]

    def approvals(self, project: Project, base: str) -> list[Weighed]:
        """The reviews that approve the change. While someone asks for changes, none does."""
        counted = [each for each in self._weighed(project, base) if each.objection is None]
        return counted if all(each.review.state == APPROVED for each in counted) else []

    def checks(self, project: Project, base: str) -> list[dict[str, Any]]:
        definitions = Definitions(change_of(project, base), self._opened(project, base)[2], self._host.reference)
        found = ((check, definitions.objection(check)) for check in self._asked("checks", self._host.checks))
        return [
            {"name": check.name, "state": check.state, "counts": objection is None, "objection": objection}
            | {"source": check.source, "url": check.url}
            for check, objection in found
        ]

    def members(self, owners: list[str], people: list[str]) -> list[dict[str, Any]]:
        return [self._membership(owner, person) for owner in dict.fromkeys(owners) for person in dict.fromkeys(people)]

    def _membership(self, owner: str, person: str) -> dict[str, Any]:
        try:
            is_member, objection = self._once((owner, person), lambda: self._host.is_member(owner, person)), None
        except EvaluationError as error:
            is_member, objection = None, str(error)
        return {"owner": owner, "person": person, "is_member": is_member, "objection": objection}

    def _weighed(self, project: Project, base: str) -> list[Weighed]:
        request, revisions, head = self._opened(project, base)
        scales = Scales(self._host, request, change_of(project, base), revisions, head)
        return self._asked(("reviews", head.history.base), lambda: scales.weigh(self._host.reviews()))

    def _opened(self, project: Project, base: str) -> tuple[Request, Revisions, Revision]:
        def read() -> tuple[Request, Revisions, Revision]:
            request = self._once("request", self._host.request)
            if self._branch not in (None, request.base_branch):
                raise EvaluationError(f"the request is now for {quoted(request.base_branch)}; its next job judges that")
            revisions = Revisions(project.root, change_of(project, base), self._remote)
            head = revisions.at(request.head)
            if head is None or not revisions.is_judged(head):
                raise _moved(request)
            return request, revisions, head

        return project.memory.once((HostEvidence, base), read)

    def _asked(self, key: object, ask: Callable[[], T]) -> T:
        """Ask, and then see that the request has stood still meanwhile."""

        def steadily() -> T:
            before, answer, after = self._once("request", self._host.request), ask(), self._host.request()
            if (after.head, after.base_branch) != (before.head, before.base_branch):
                raise _moved(after)
            return answer

        return self._once(key, steadily)

    def _once(self, key: object, ask: Callable[[], T]) -> T:
        """A failure is kept too, so that each rule does not wait for it again."""
        if key not in self._answers:
            try:
                with understood():
                    self._answers[key] = ask()
            except EvaluationError as error:
                self._answers[key] = error
        if isinstance(self._answers[key], EvaluationError):
            raise self._answers[key]
        answer: T = self._answers[key]
        return answer


def _moved(request: Request) -> EvaluationError:
    return EvaluationError(f"the request has moved to {quoted(request.head[:12])}, which is not the change at `HEAD`")
