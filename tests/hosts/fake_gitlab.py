"""GitLab's answers about the request of a Forge, as its API's manual describes them."""

from forge import Forge, account
from stand_in import NOT_FOUND, Reply, route

PROJECT = "/api/v4/projects/5"
REQUEST = PROJECT + "/merge_requests/7"
TOKEN = "token-of-the-project"


def user(login):
    return login and {"id": account(login), "username": login, "name": login.title(), "state": "active"}


class GitLab(Forge):
    def __init__(self, *arguments):
        self.approvals, self.reviewers, self.versions, self.pipelines, self.settings = [], [], [], [], None
        self.merge_status = "mergeable"
        super().__init__(*arguments)

    def variables(self):
        return {
            "CI_API_V4_URL": f"{self.address}/api/v4",
            "CI_MERGE_REQUEST_PROJECT_ID": "5",
            "CI_MERGE_REQUEST_IID": "7",
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": self.base,
            "CI_JOB_TOKEN": "token-of-the-job",
            "GITLAB_TOKEN": TOKEN,
        }

    def push(self, branch="work"):
        super().push(branch)
        return self.new_version() if branch == "work" else self

    def new_version(self):
        base = self.remote.git("merge-base", self.base, "work")
        version = {"id": len(self.versions), "head_commit_sha": self.tip(), "base_commit_sha": base}
        self.versions.insert(0, version | {"created_at": self.tick()})
        return self

    def note(self, login, body, system=True):
        note = {"id": len(self.comments), "author": user(login), "body": body, "system": system}
        self.comments.append(note | {"created_at": self.tick()})
        return self

    def review(self, login, state="APPROVED"):
        if state == "APPROVED":
            self.approvals.append({"user": user(login)})
            self.reviewers = [each for each in self.reviewers if each["user"] != user(login)]
            return self.note(login, "approved this merge request")
        self.reviewers.append({"user": user(login), "state": "requested_changes"})
        return self.note(login, "requested changes")

    def dismiss(self, login, by):
        self.reviewers = [each for each in self.reviewers if each["user"] != user(login)]
        return self.note(by, f"requested review from @bob and removed review request for @dan, @{login}, and @cy")

    def page(self, call, items):
        number, reply = int(call.query.get("page", 1)), super().page(call, items)
        return reply._replace(headers=(("x-total", len(items)), ("x-next-page", number + 1 if reply.headers else "")))

    def refusal(self, call):
        is_open_to_jobs = (
            "job-token" in call.headers and call.method == "GET" and call.path in (REQUEST, f"{REQUEST}/notes")
        )
        return None if call.headers.get("private-token") == TOKEN or is_open_to_jobs else Reply(401, {"message": "401"})

    @route("GET", REQUEST)
    def _request(self, call):
        return {
            "iid": 7,
            "title": self.title,
            "description": None,
            "author": user(self.author),
            "labels": ["bug"],
            "draft": False,
            "target_branch": self.base,
            "sha": self.tip(),
            "reviewers": [each["user"] for each in self.reviewers],
            "detailed_merge_status": self.merge_status,
        }

    @route("GET", REQUEST + "/approvals")
    def _approvals(self, call):
        return {"approved": bool(self.approvals), "approved_by": self.approvals}

    @route("GET", REQUEST + "/reviewers")
    def _reviewers(self, call):
        return self.page(call, self.reviewers)

    @route("GET", REQUEST + "/versions")
    def _versions(self, call):
        return self.page(call, self.versions)

    @route("GET", REQUEST + "/notes")
    def _notes(self, call):
        return self.page(call, self.comments[::-1])

    @route("POST", REQUEST + "/notes")
    def _post_note(self, call):
        return Reply(201, self.note("project_5_bot_a1", call.body["body"], system=False).comments[-1])

    @route("PUT", REQUEST + "/notes/{id}")
    def _put_note(self, call, id):
        self.comments[int(id)].update(call.body)
        return self.comments[int(id)]

    @route("GET", PROJECT + "/approvals")
    def _settings(self, call):
        return self.settings or NOT_FOUND

    @route("GET", PROJECT + "/events")
    def _events(self, call):
        pushes = ((each["time"], {"ref": each["branch"], "commit_to": each["after"]}) for each in self.pushes)
        return [{"created_at": time, "push_data": push | {"ref_type": "branch"}} for time, push in pushes]

    @route("GET", PROJECT + "/members/all/{id}")
    def _any_member(self, call, id):
        return {"state": "active", "access_level": 30 if int(id) in map(account, self.writers) else 20}

    @route("GET", PROJECT + "/members/{id}")
    def _direct_member(self, call, id):
        return {"state": "active", "access_level": 40} if int(id) == account("bob") else NOT_FOUND

    @route("GET", "/api/v4/groups/{group}")
    def _group(self, call, group):
        return {"id": 3} if group == "acme/core" else NOT_FOUND

    @route("GET", "/api/v4/groups/{group}/members/{id}")
    def _group_member(self, call, group, id):
        return (
            {"state": "active", "access_level": 30} if (group, int(id)) == ("acme/core", account("bob")) else NOT_FOUND
        )

    @route("GET", "/api/v4/users")
    def _users(self, call):
        return [user(call.query["username"])] if call.query["username"] in ("ann", "bob", "cy", "eve") else []

    @route("GET", "/api/v4/user")
    def _user(self, call):
        return user("project_5_bot_a1")

    @route("GET", PROJECT + "/pipelines")
    def _pipelines(self, call):
        found = [{"id": id, "sha": self.tip(), "source": source} for id, (source, _) in enumerate(self.pipelines)]
        return self.page(call, found[::-1])

    @route("GET", PROJECT + "/pipelines/{id}/jobs")
    def _jobs(self, call, id):
        return self.page(
            call, [{"name": name, "status": status} for name, status in self.pipelines[int(id)][1].items()]
        )

    @route("GET", PROJECT + "/pipelines/{id}/bridges")
    def _bridges(self, call, id):
        return self.page(call, [])
