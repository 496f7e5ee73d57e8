"""GitHub's answers about the request of a Forge."""

import io
import json
import zipfile

from forge import Forge, account
from github_description import held_to_it
from stand_in import NOT_FOUND, Reply, StandIn, route

REPO = "/repos/{owner}/{repo}"
TOKEN = "token-of-the-job"


def user(login):
    return login and {"login": login, "id": account(login), "type": "Bot" if login.endswith("[bot]") else "User"}


class GitHub(Forge):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.reviews, self.events, self.check_runs, self.workflow_runs, self.statuses = [], [], [], [], []
        self.artifacts, self.other_pulls, self.storage, self.state = [], [], Storage(), "open"
        self.is_fork = self.is_read_only = self.signs_commits = False
        self.logins = {f"{name}@example.com": name for name in ("ann", "bob", "cy", "eve")}

    def __exit__(self, *_):
        self.storage.__exit__()
        super().__exit__()

    def variables(self, event=None):
        (file := self.folder / "event.json").write_text(json.dumps(event or {"pull_request": self.pull()}))
        return {
            "GITHUB_API_URL": self.address,
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_EVENT_PATH": str(file),
            "GITHUB_TOKEN": TOKEN,
        }

    def review(self, login, state="APPROVED", **more):
        review = {"id": len(self.reviews) + 1, "user": user(login), "state": state, "commit_id": self.tip()}
        self.reviews.append(review | {"submitted_at": self.tick()} | more)
        return self

    def dismiss(self, login, by):
        review = next(each for each in reversed(self.reviews) if each["user"] == user(login))
        was = {"review_id": review["id"], "state": review["state"].lower()}
        self.event("review_dismissed", actor=user(by), dismissed_review=was)
        review["state"] = "DISMISSED"
        return self

    def event(self, name, commit=None, **more):
        self.events.append({"event": name, "commit_id": commit, "created_at": self.tick()} | more)

    def check(self, name, conclusion, suite, workflow=None, event="pull_request", app="github-actions", branch="work"):
        status = "completed" if conclusion else "in_progress"
        self.check_runs.append(
            {"name": name, "head_sha": self.tip(), "status": status, "conclusion": conclusion}
            | {"check_suite": {"id": suite}, "app": app and {"slug": app}}
        )
        if workflow:
            run = {"check_suite_id": suite, "path": workflow, "event": event, "created_at": self.tick()}
            self.workflow_runs.append(run | {"head_branch": branch, "head_repository": self.pull()["head"]["repo"]})

    def upload(self, name, file, commit):
        with zipfile.ZipFile(archive := io.BytesIO(), "w") as files:
            files.write(file, file.name)
        self.storage.files.append(archive.getvalue())
        about = {"id": len(self.artifacts), "name": name, "expired": False, "created_at": self.tick()}
        self.artifacts.append(about | {"workflow_run": {"head_sha": commit}})

    def pull(self):
        home, source = {"id": 1, "full_name": "acme/shop"}, {"id": 2, "full_name": "eve/shop"}
        return {
            "number": 7,
            "state": self.state,
            "title": self.title,
            "body": None,
            "user": user(self.author),
            "labels": [{"name": "bug"}],
            "base": {"ref": self.base, "repo": home},
            "head": {"ref": "work", "sha": self.tip(), "repo": source if self.is_fork else home},
        }

    def checked(self, call, template, reply):
        assert call.headers.get("x-github-api-version") == "2022-11-28" or "curl" in call.headers["user-agent"]
        return held_to_it(call, template, reply)

    def refusal(self, call):
        if call.headers.get("authorization") != f"Bearer {TOKEN}":
            return NOT_FOUND
        return (
            Reply(403, {"message": "Resource not accessible"}) if self.is_read_only and call.method != "GET" else None
        )

    @route("GET", REPO + "/pulls/{pull_number}")
    def _pull(self, call, *_):
        return self.pull() | {"commits": int(self.remote.git("rev-list", "--count", f"{self.base}..work"))}

    @route("GET", REPO + "/pulls")
    def _pulls(self, call, *_):
        pulls = [each for each in (self.pull(), *self.other_pulls) if call.query["state"] in ("all", each["state"])]
        head = "eve:work" if self.is_fork else "acme:work"
        return self.page(call, pulls if call.query.get("head", head) == head else [])

    @route("GET", REPO + "/pulls/{pull_number}/reviews")
    def _reviews(self, call, *_):
        return self.page(call, self.reviews)

    @route("GET", REPO + "/pulls/{pull_number}/commits")
    def _commits(self, call, *_):
        commits = []
        for row in self.remote.git("log", "--format=%H %ae %ce %P", f"{self.base}..work").splitlines():
            sha, author, committer, *parents = row.split()
            people = {"author": author, "committer": committer}
            commit = {role: {"email": email} for role, email in people.items()}
            commits.append(
                {"sha": sha, "parents": [{"sha": each} for each in parents]}
                | {"commit": commit | {"verification": {"verified": self.signs_commits}}}
                | {role: user(self.logins.get(email)) for role, email in people.items()}
            )
        return self.page(call, commits)

    @route("GET", REPO + "/issues/{issue_number}/timeline")
    def _timeline(self, call, *_):
        return self.page(call, self.events)

    @route("GET", REPO + "/activity")
    def _activity(self, call, *_):
        pushes = (each for each in self.pushes if call.query["ref"] == f"refs/heads/{each['branch']}")
        return self.page(call, [{"before": p["before"], "after": p["after"], "timestamp": p["time"]} for p in pushes])

    @route("GET", REPO + "/collaborators/{username}/permission")
    def _permission(self, call, owner, repo, login):
        return {"permission": "write" if login in self.writers else "read"}

    @route("GET", REPO + "/commits/{ref}/check-runs")
    def _check_runs(self, call, *_):
        return self.page(call, self.check_runs, "check_runs")

    @route("GET", REPO + "/actions/runs")
    def _workflow_runs(self, call, *_):
        return self.page(call, self.workflow_runs, "workflow_runs")

    @route("GET", REPO + "/commits/{ref}/statuses")
    def _statuses(self, call, owner, repo, commit):
        return self.page(call, [status for sha, status in reversed(self.statuses) if sha == commit])

    @route("POST", REPO + "/statuses/{sha}")
    def _post_status(self, call, owner, repo, commit):
        assert len(call.body["description"]) <= 140
        self.statuses.append((commit, call.body | {"creator": user("github-actions[bot]")}))
        return Reply(201, self.statuses[-1][1])

    @route("GET", "/orgs/{org}/teams/{team_slug}")
    def _team(self, call, organisation, team):
        return {"slug": team} if team == "core" else NOT_FOUND

    @route("GET", "/orgs/{org}/teams/{team_slug}/memberships/{username}")
    def _membership(self, call, organisation, team, login):
        return {"state": "active"} if (team, login) == ("core", "bob") else NOT_FOUND

    @route("GET", "/user")
    def _user(self, call):
        return Reply(403, {"message": "Resource not accessible by integration"})

    @route("GET", REPO + "/issues/{issue_number}/comments")
    def _comments(self, call, *_):
        return self.page(call, self.comments)

    @route("POST", REPO + "/issues/{issue_number}/comments")
    def _post_comment(self, call, *_):
        self.comments.append(call.body | {"id": len(self.comments), "user": user("github-actions[bot]")})
        return Reply(201, self.comments[-1])

    @route("PATCH", REPO + "/issues/comments/{comment_id}")
    def _patch_comment(self, call, owner, repo, id):
        self.comments[int(id)].update(call.body)
        return self.comments[int(id)]

    @route("GET", REPO + "/actions/artifacts")
    def _artifacts(self, call, *_):
        return self.page(call, [each for each in self.artifacts if each["name"] == call.query["name"]], "artifacts")

    @route("GET", REPO + "/actions/artifacts/{artifact_id}/{archive_format}")
    def _archive(self, call, owner, repo, id, format):
        return Reply(302, None, (("Location", f"{self.storage.address}/files/{id}"),))


class Storage(StandIn):
    """Where a download leads, at another address."""

    def __init__(self):
        super().__init__()
        self.files = []

    @route("GET", "/files/{id}")
    def _file(self, call, id):
        assert "authorization" not in call.headers
        return Reply(200, self.files[int(id)])
