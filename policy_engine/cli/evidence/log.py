"""`policy-engine log`."""

import argparse
import shlex
from datetime import UTC, datetime

from ...ledger.reader import open_ledger
from ...ledger.records import KINDS, Record
from ...ledger.trust import read_trust
from ...model.times import to_time
from ...model.wording import counted, shorten
from ...project.files import Project
from ...readers.git import work_tree_id
from ...reports.json import inert_json
from ...reports.text import Painter
from .. import options
from . import signing


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--kind", choices=KINDS, action="append", help="show only these")
    add("--current", action="store_true", help="leave out what is stale or expired")
    add("--format", choices=("text", "json"), default="text")
    signing.add_root_option(parser)


def run(arguments: argparse.Namespace) -> int:
    with signing.explained():
        project = signing.project_at(arguments.root)
        ledger, trust, tree = open_ledger(project), read_trust(project), work_tree_id(project)
        latest = {(each["machine"], each["run"]): each["id"] for each in ledger.records if each["kind"] == "step"}
        records: list[Record] = [
            record | {"current": _is_current(record, project, tree, latest)}
            for record in ledger.records
            if record["kind"] in (arguments.kind or KINDS)
        ]
    records = [record for record in records if record["current"] or not arguments.current]
    if arguments.format == "json":
        print(inert_json({"tree": tree, "heads": ledger.heads, "records": records}))
        return 0
    paint = Painter(options.wants_colour())
    for record in records:
        state = "current" if record["current"] else {"waiver": "expired", "step": "past"}.get(record["kind"], "stale")
        when = f"{to_time(record['time']):%Y-%m-%d %H:%M:%S}Z"
        head = f"{record['id'][:12]}  {when}  {state:<7}  {signing.standing(ledger.entries[record['id']], trust)}"
        print(paint(head, None if record["current"] else "faint"))
        print(paint(f"    {shorten(_summary(record), 400)}", "strong" if record["current"] else "faint"))
    heads = f"; head {', '.join(id[:12] for id in ledger.heads)}" if ledger.heads else ""
    print(f"{counted(len(records), 'record')}; the tree is {tree[:12]}{heads}")
    return 0


def _is_current(record: Record, project: Project, tree: str, latest_steps: dict[tuple[str, str], str]) -> bool:
    if record["kind"] == "waiver":
        return to_time(record["expires"]) > datetime.now(UTC)
    if record["kind"] == "step":
        return bool(latest_steps[record["machine"], record["run"]] == record["id"])
    if record["tree"] is not None:
        return bool(record["tree"] == tree)
    return project.kind(record["file"], follow=True) == "file" and project.sha256(record["file"]) == record["sha256"]


def _summary(record: Record) -> str:
    match record["kind"]:
        case "run":
            how = record["note"] if record["manual"] else shlex.join(record["argv"])
            return f"run {record['check']} {signing.ending(record['outcome'], record['exit_code'])}: {how}"
        case "approval":
            what = record["file"] or f"the tree {record['tree'][:12]}"
            return f"approval of {what}" + (f": {record['note']}" if record["note"] else "")
        case "waiver":
            where = f" in {record['file']}" if record["file"] else ""
            return f"waiver of {record['code']}{where} until {record['expires']}: {record['reason']}"
    move = f"{record['exit']} by {record['claimed_actor']}, from {record['from']} to {record['to']}"
    return f"step {record['revision']} of {record['machine']}, run {record['run']}: {move}"
