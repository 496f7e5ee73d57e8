"""`policy-engine waive`."""

import argparse
from contextlib import suppress
from datetime import UTC, datetime

from ...ledger.masking import masked
from ...ledger.writer import Writer
from ...model.errors import EvaluationError
from ...model.times import time_text, to_duration, to_time
from ...readers.git import work_tree_id
from . import signing


def configure(parser: argparse.ArgumentParser) -> None:
    add, text = parser.add_argument, signing.some_text
    add("code", type=text, metavar="CODE", help="the code of a finding from a `waivable` check")
    add("--reason", type=text, required=True, metavar="TEXT")
    add("--expires", type=_expiry, required=True, metavar="WHEN", help="a duration such as `7d`, a date or a time")
    add("--file", type=text, metavar="PATH", help="waive the finding only where it points at this file")
    signing.add_key_option(parser)
    signing.add_root_option(parser)


def run(arguments: argparse.Namespace) -> int:
    with signing.explained():
        project = signing.project_at(arguments.root)
        file = arguments.file and signing.path_in(project, arguments.file)
        fields = {
            "code": arguments.code,
            "file": file,
            "reason": masked(arguments.reason),
            "expires": arguments.expires,
        }
        key = signing.key_of(arguments, project)
        trust = signing.trust_for(project, key)
        entry = Writer(project, key).append("waiver", work_tree_id(project), fields)
    where = f" in {file}" if file else ""
    signing.acknowledge(f"waiver of {arguments.code}{where} until {arguments.expires}", entry, trust)
    if not trust.roles_for(entry.body["key"], "waiver"):
        signing.warn("this waiver lifts nothing: only one that a trusted key signed counts")
    return 0


def _expiry(word: str) -> str:
    now = datetime.now(UTC)
    for read in (to_time, lambda text: now.replace(microsecond=0) + to_duration(text)):
        with suppress(EvaluationError, OverflowError):
            if (expiry := read(word)) <= now:
                raise argparse.ArgumentTypeError(f"{time_text(expiry)} is in the past")
            return time_text(expiry)
    raise argparse.ArgumentTypeError("give a duration, a date or a time: `7d`, `2031-01-31` or `2031-01-31T09:30:00Z`")
