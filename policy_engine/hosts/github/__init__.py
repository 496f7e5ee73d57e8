"""GitHub, as a job of GitHub Actions sees it."""

import io
import os
import zipfile
from datetime import datetime
from functools import cached_property
from typing import Any

from ...model.errors import EvaluationError
from ..client import MOST_BYTES, Client, segment
from ..interface import Accounts, Check, Person, Request, Review
from ..jobs import GITHUB_TOKENS, TEAM_TOKEN, HostJob
from .checks import checks_of
from .people import person_of
from .reviews import Reviews

_ACTIONS = "github-actions[bot]"


class GitHub:
    name = "github"
    reference = r"""uses["']?\s*:\s*["']?\./([^\s"'#,}\]]*)"""

    def __init__(self, job: HostJob, address: str) -> None:
        token = next(filter(None, (os.environ.get(name, "").strip() for name in GITHUB_TOKENS)), "")
        advice = "see the job's `permissions`" if token else "give the step `GITHUB_TOKEN: ${{ github.token }}`"
        self._api = _client(address, token, advice)
        team_token = os.environ.get(TEAM_TOKEN, "").strip() or token
        self._teams = _client(address, team_token, f"to read teams, put a token with `read:org` in ${TEAM_TOKEN}")
        self._repository = "/repos/" + os.environ.get("GITHUB_REPOSITORY", "")
        self._job = job

    def request(self) -> Request:
        pull = self._pull = self._api.get(self._path)
        return Request(
            pull["number"],
            pull.get("html_url", ""),
            pull.get("title", ""),
            pull.get("body") or "",
            person_of(pull["user"]),
            pull.get("draft", False),
            [label["name"] for label in pull.get("labels", ())],
            pull["base"]["ref"],
            pull["head"]["sha"],
        )

    def reviews(self) -> list[Review]:
        return list(Reviews(self._api, self._repository, self._pull))

    def base_at(self, time: datetime) -> str | None:
        ref = f"refs/heads/{self._pull['base']['ref']}"
        pushes = self._api.find(f"{self._repository}/activity", ref=ref, per_page=100) or ()
        return next((each["after"] for each in pushes if datetime.fromisoformat(each["timestamp"]) < time), None)

    def may_write(self, person: Person) -> bool:
        found = self._api.find(f"{self._repository}/collaborators/{segment(person.login)}/permission")
        return found is not None and found["permission"] in ("admin", "maintain", "write")

    def accounts(self) -> Accounts:
        accounts = Accounts(set(), {}, self._has_all_commits)
        for commit in self._commits:
            for role in ("author", "committer"):
                if email := ((commit.get("commit") or {}).get(role) or {}).get("email"):
                    accounts.by_email[email.lower()] = _login(commit, role)
            # Whether a merge adds anything of its own is for git to tell.
            if len(commit.get("parents", ())) < 2 and (login := _login(commit, "author")):
                accounts.authors.add(login)
        return accounts

    def is_by_author_alone(self) -> bool:
        """Anybody can give a commit another's name, but not GitHub's signature with it."""
        author = self._pull["user"]["login"].lower()
        return self._has_all_commits and all(
            _login(commit, "author") == author
            and _login(commit, "committer") in (author, "web-flow")
            and (commit["commit"].get("verification") or {}).get("verified") is True
            for commit in self._commits
        )

    def checks(self) -> list[Check]:
        return checks_of(self._api, self._repository, self._pull)

    def is_member(self, owner: str, login: str) -> bool:
        if not owner.startswith("@"):
            raise EvaluationError("GitHub does not tell whose address that is; name the owner as `@login`")
        organisation, _, team = owner[1:].partition("/")
        if not team:
            return organisation.lower() == login.lower()
        path = f"/orgs/{segment(organisation)}/teams/{segment(team)}"
        if (membership := self._teams.find(f"{path}/memberships/{segment(login)}")) is None:
            self._teams.get(path)  # A token that cannot see the team gets the same 404 as for a stranger.
        return membership is not None and membership["state"] == "active"

    def comment(self, marker: str, text: str) -> None:
        comments = f"{self._repository}/issues/{self._number}/comments"
        marked = [each for each in self._api.pages(comments) if (each.get("body") or "").startswith(marker)]
        own = next((each for each in marked if (each["user"] or {}).get("login") == self._own_login), None)
        if own is None:
            self._api.send("POST", comments, {"body": text}, may_repeat=False)
        elif own["body"] != text:
            self._api.send("PATCH", f"{self._repository}/issues/comments/{segment(own['id'])}", {"body": text})

    def set_status(self, commit: str, context: str, state: str, description: str) -> None:
        server, run = os.environ.get("GITHUB_SERVER_URL"), os.environ.get("GITHUB_RUN_ID")
        url = server and run and f"{server}{self._repository.removeprefix('/repos')}/actions/runs/{run}"
        status = {"state": state, "context": context, "description": description, "target_url": url or None}
        self._api.send("POST", f"{self._repository}/statuses/{commit}", status)

    def artifact(self, name: str, commit: str) -> bytes | None:
        """Give the one file of the newest artifact of this name that a workflow run of this very commit left."""
        found = [
            each
            for each in self._api.pages(f"{self._repository}/actions/artifacts", "artifacts", name=name)
            if each["name"] == name
            and not each["expired"]
            and (each.get("workflow_run") or {}).get("head_sha") == commit
        ]
        if not found:
            return None
        newest = max(found, key=lambda each: (each["created_at"] or "", each["id"]))
        archive = self._api.download(f"{self._repository}/actions/artifacts/{segment(newest['id'])}/zip")
        try:
            with zipfile.ZipFile(io.BytesIO(archive)) as files:
                (file,) = files.infolist()
                if file.file_size > MOST_BYTES:
                    raise ValueError
                return files.read(file)
        except (ValueError, zipfile.BadZipFile):
            raise EvaluationError(f"the artifact `{name}` does not hold just the file that `ci run` wrote") from None

    @cached_property
    def _number(self) -> int:
        if self._job.number is not None:
            return self._job.number
        if (run := self._job.started_by) is None:
            raise EvaluationError("the merge queue's branch names no pull request")

        def open_requests(**query: str) -> list[int]:
            found = self._api.pages(f"{self._repository}/pulls", state="open", **query)
            return [each["number"] for each in found if each["head"]["sha"] == run["head_sha"]]

        # The event names no request of a fork and, after a review, not even the fork.
        head = f"{run['head_repository']['owner']['login']}:{run['head_branch']}"
        numbers = open_requests(head=head) or open_requests()
        if len(numbers) != 1:
            raise EvaluationError(f"{len(numbers)} open pull requests have this commit as their newest, and not 1")
        return numbers[0]

    @property
    def _path(self) -> str:
        return f"{self._repository}/pulls/{segment(self._number)}"

    @cached_property
    def _commits(self) -> list[dict[str, Any]]:
        return self._api.pages(f"{self._path}/commits")

    @property
    def _has_all_commits(self) -> bool:
        """GitHub lists 250 at most."""
        return bool(len(self._commits) >= self._pull.get("commits", 0))

    @cached_property
    def _own_login(self) -> str:
        user = self._api.find("/user", (403, 404))  # A job's own token is no user's.
        return user["login"] if user else _ACTIONS


def _client(address: str, token: str, advice: str) -> Client:
    headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
    return Client("GitHub", address, headers | ({"Authorization": f"Bearer {token}"} if token else {}), advice)


def _login(commit: dict[str, Any], role: str) -> str | None:
    return (commit.get(role) or {}).get("login", "").lower() or None
