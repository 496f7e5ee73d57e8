import json

from gitproject import GitProject
from support import run, write

POLICY = """language 1
param base: str = "main"
artifact files: list[str] from file("files.json")
let most = 3
rule small { check len(files) <= most }
gate merge { small }
"""


def test_ci_shows_what_this_change_and_not_the_base_did_to_the_policy(tmp_path):
    def judged(*words):
        return run("ci", repo.root, "--base", "main", *words).out

    repo = GitProject(tmp_path, {".policy/main.policy": POLICY, "files.json": "[]"}).branch("work").commit()
    repo.switch("main").write(".policy/main.policy", POLICY + "gate more { small }\n").commit().switch("work")
    assert "policy_change" not in json.loads(judged("--format", "json"))
    repo.write(".policy/main.policy", POLICY.replace("3", "4")).commit()
    (difference,) = json.loads(judged("--format", "json"))["policy_change"]["differences"]
    assert (difference["effect"], len(difference["example"]["inputs"]["files"])) == ("weaker", 4)
    assert "gate merge: weaker" in judged() and "**weaker**" in judged("--format", "markdown")
    repo.write(".policy/main.policy", "::error::forged {").commit()
    broken = run("ci", repo.root, "--base", "main")
    assert broken.status == 2 and "this change breaks the policy" in broken.err and "main.policy:1:1" in broken.err
    repo.remove(".policy/main.policy")  # The judge goes by the commit, whatever its work tree holds.
    assert (
        run("ci", "judge", repo.root, "--base", "main", "--evidence", write(tmp_path, {".git/e": ""}) / ".git/e").status
        == 2
    )
    repo.git("restore", ".")
    repo.write("files.json", '["a", "b", "c", "d"]').commit()
    shown = judged("--format", "github")
    assert "The new policy is broken" in shown and not any(
        line.lstrip().startswith("::error::forged") for line in shown.splitlines()
    )
    repo.write("files.json", "[]").remove(".policy/main.policy").commit()
    assert run("ci", repo.root, "--base", "main").status == 0


def test_a_change_that_breaks_the_trust_file_does_not_pass(tmp_path):
    repo = GitProject(tmp_path, {".policy/main.policy": POLICY, "files.json": "[]"}).branch("work")
    repo.write(".policy/trust.yaml", "format: 1\nroles: {}\nsigners: [oops]\n").commit()
    broken = run("ci", repo.root, "--base", "main")
    assert broken.status == 2 and ".policy/trust.yaml:3" in broken.err
    repo.write(".policy/trust.yaml", "format: 1\nroles: {}\nsigners: []\n").commit()
    assert run("ci", repo.root, "--base", "main").status == 0
