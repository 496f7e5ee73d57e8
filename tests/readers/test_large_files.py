import os
import signal
import subprocess
import sys

import pytest
from gitproject import GitProject

from policy_engine.git import command, diff, index, large
from policy_engine.git.changes.change import change_of

HOLDING = """
import sys
from policy_engine.system.scratch import scratch_folder
with scratch_folder(outside=sys.prefix) as folder:
    print(folder, flush=True)
    sys.stdin.read()
"""


def test_a_large_file_is_counted_as_written_anew_and_a_small_binary_is_still_compared(tmp_path, monkeypatch):
    monkeypatch.setattr(diff, "LARGE_BYTES", 100)
    monkeypatch.setattr(command, "_SETTINGS", (*command._SETTINGS, ("core.bigFileThreshold", "100")))
    small, big = "\0\n" * 10, "line\n" * 50
    repo = GitProject(tmp_path, {"edited": big, "gone": big, "small": small, "linked": small}).branch("work")
    repo.write_all({"edited": big + "more", "new": big, "small": small + "\0"}).remove("gone")
    change = change_of(repo.remove("linked").symlink("linked", "small").project(), "main")
    assert {each.edit.path: each[1:] for each in change.differences} == {
        "edited": (51, 50),
        "gone": (0, 50),
        "linked": (1, 10),
        "new": (50, 0),
        "small": (1, 0),
    }


@pytest.mark.parametrize(
    ("attributes", "is_stored"), [("", True), ("text=auto eol=lf", True), ("text", False), ("ident", False)]
)
def test_a_large_binary_gets_the_blob_that_a_commit_would(tmp_path, monkeypatch, attributes, is_stored):
    for module in (diff, large):
        monkeypatch.setattr(module, "LARGE_BYTES", 100)
    monkeypatch.setattr(index, "_MAY_BE_LARGE", index._MAY_BE_LARGE.replace(b"{8}", b"{3}"))
    large.LINES.clear()
    content = "\0$Id: a $\r\n" * 9000
    repo = GitProject(tmp_path, {".gitattributes": f"*.bin {attributes}\n", "old.bin": content, "a": ""}).branch("work")
    repo.remove("a").write_all({"old.bin": content + "1", "a/new.bin": content + "2", "text.bin": "a\r\n" * 99})
    (tmp_path / "a/new.bin").chmod(0o755)
    change = change_of(repo.project(), "main")
    assert (change.tree, len(large.LINES)) == (repo.commit().tree, 2 * is_stored)
    assert {each.edit.path: each.added for each in change.differences}["a/new.bin"] == 9001


def test_a_process_that_is_told_to_end_leaves_no_temporary_folder():
    with subprocess.Popen([sys.executable, "-c", HOLDING], stdin=-1, stdout=-1, text=True) as process:
        folder = process.stdout.readline().strip()
        assert os.path.isdir(folder)
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM and not os.path.exists(folder)
