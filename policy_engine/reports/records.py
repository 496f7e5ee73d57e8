"""The ledger's records, for people."""

import shlex

from ..ledger.entries import Entry
from ..ledger.records import SIGNALLED, Record
from ..ledger.signing.trust import Trust


def standing(entry: Entry, trust: Trust) -> str:
    key = entry.body.get("key")
    if key is None:
        return "unsigned"
    signer, objection = trust.signer_of(key), trust.objection(key, entry.body["kind"])
    return f"signed by {signer.name}" if signer and not objection else f"signed, but unattested: {objection}"


def _ending(outcome: str, exit_code: int) -> str:
    return {
        "exited": f"failed with exit code {exit_code}" if exit_code else "passed",
        "timeout": "timed out",
        "signal": f"was ended by signal {exit_code - SIGNALLED}",
        "tree-changed": "is no pass, since the tree changed while it ran (have git ignore what it writes)",
        "no-tests": "is no pass, since no test ran",
        "tests-failed": "is no pass, since a test failed",
        "manual": "was checked by hand",
    }[outcome]


def summary(record: Record) -> str:
    match record["kind"]:
        case "run":
            how = record["note"] if record["manual"] else shlex.join(record["argv"])
            ending = f"is no pass, since {record['touched']} was written while it ran" if record["touched"] else None
            if ending and record["tree_after"] != record["tree"]:
                ending = f"is no pass, since the tree changed while it ran (have git ignore {record['touched']})"
            return f"run {record['check']} {ending or _ending(record['outcome'], record['exit_code'])}: {how}"
        case "revocation":
            return f"revocation of {record['revokes'][:12]}"
        case "approval":
            what = record["file"] or f"the change that gives the tree {record['tree'][:12]}"
            return f"approval of {what}" + (f": {record['note']}" if record["note"] else "")
        case "waiver":
            where = f" in {record['file']}" if record["file"] else ""
            return f"waiver of {record['code']}{where} until {record['expires']}: {record['reason']}"
    move = f"{record['exit']} by {record['claimed_actor']}, from {record['from']} to {record['to']}"
    return f"step {record['revision']} of {record['machine']}, run {record['run']}: {move}"
