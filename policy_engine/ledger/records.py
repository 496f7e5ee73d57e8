"""The kinds of record: what their signed bodies hold, and what a policy sees of them."""

from collections.abc import Mapping
from typing import Any

from ..model.commands import argv_sha256
from ..model.types import ANY, BOOL, FLOAT, INT, STR, TIME, Field, Type, list_of, map_of, optional

RECORD_PREFIX = "urn:policy-engine:record:v"
RECORD_FORMAT = 2
ALL, REVOCATION = "all", "revocation"
TIMED_OUT, NO_PASS, SIGNALLED = 124, 125, 128

Record = dict[str, Any]

_ENDING = Type("choice", choices=("exited", "timeout", "signal", "manual"), closed=True)
_OUTCOME = _ENDING._replace(choices=(*_ENDING.choices, "tree-changed", "no-tests", "tests-failed"))
_TEST_OUTCOME = Type("choice", choices=("passed", "failed", "skipped"), closed=True)
_TEST = {"id": STR, "name": STR, "outcome": _TEST_OUTCOME, "message": optional(STR)}
_TESTS = list_of(Type("record", fields=tuple(Field(*each) for each in _TEST.items())))
# A file's coverage is stored as one mark for each of its lines, which is as short as ranges and cannot swell when read.
_RAN, _MISSED, _UNMEASURED = "+", "-", "."
_MARKED_FILE = Type("record", fields=(Field("path", STR), Field("lines", STR)))
_MEASURED_FILE = Type(
    "record", fields=(Field("path", STR), Field("covered", list_of(INT)), Field("missed", list_of(INT)))
)
_STORED_COVERAGE, _SEEN_COVERAGE = (
    optional(Type("record", fields=(Field("glob", STR), Field("fault", optional(STR)), Field("files", list_of(file)))))
    for file in (_MARKED_FILE, _MEASURED_FILE)
)
_STATUS = Type("choice", choices=("current", "stale", "overtaken", "revoked"), closed=True)
_COMMON = {"kind": STR, "time": TIME, "tree": STR, "author": optional(STR)}
_OWN: dict[str, dict[str, Type]] = {
    "run": {
        "check": STR,
        "argv": list_of(STR),
        "exit_code": INT,
        "outcome": _ENDING,
        "note": optional(STR),
        "tree_after": optional(STR),
        "seconds": optional(FLOAT),
        "log_sha256": optional(STR),
    },
    "approval": {"file": optional(STR), "sha256": optional(STR), "note": optional(STR)},
    "waiver": {"code": STR, "file": optional(STR), "reason": STR, "expires": TIME},
    "step": {
        "machine": STR,
        "run": STR,
        "revision": INT,
        "exit": STR,
        "payload": map_of(ANY),
        "actor": STR,
        "from": STR,
        "to": STR,
        "gates": map_of(STR),
        "request_id": optional(STR),
    },
}
_ONLY_STORED = {"previous": list_of(STR), "key": optional(STR)}
_FILED = {"subject": STR, "trails": list_of(STR), "base": optional(STR)}
_AUTHOR = Type("record", fields=(Field("name", STR), Field("email", STR), Field("mapped_email", STR)))
_STORED_SINCE_FORMAT_2 = {
    "run": {
        "argv_sha256": STR,
        "touched": optional(STR),
        "runner": optional(STR),
        "tests": optional(_TESTS),
        "coverage": _STORED_COVERAGE,
    },
    "approval": {"authors": optional(list_of(_AUTHOR))},
    "waiver": {"authors": optional(list_of(_AUTHOR))},
    REVOCATION: {"revokes": STR},
}
_ONLY_SEEN = {"id": STR, "signer": optional(STR), "key": optional(STR), "roles": list_of(STR), "emails": list_of(STR)}
_BEARING = {"status": optional(_STATUS), "objection": optional(STR), "by_author": optional(BOOL)}
_SEEN_OTHERWISE = {
    "run": {
        "outcome": _OUTCOME,
        "manual": BOOL,
        "argv_sha256": STR,
        "touched": optional(STR),
        "runner": optional(STR),
        "tests": _TESTS,
        "coverage": _SEEN_COVERAGE,
    },
    "approval": {"tree": optional(STR), **_BEARING},
    "waiver": _BEARING,
    "step": {"actor": optional(STR), "claimed_actor": STR},
    REVOCATION: {"revokes": STR},
}


def _record(fields: dict[str, Type], **more: Any) -> Type:
    return Type("record", fields=tuple(Field(*each) for each in fields.items()), **more)


KINDS = tuple(_OWN)
# By format and kind. A body of format 2 may have further fields, so that a later release can add some.
BODY_TYPES = {(1, kind): _record(_COMMON | _ONLY_STORED | own, closed=True) for kind, own in _OWN.items()} | {
    (2, kind): _record(_COMMON | _ONLY_STORED | _FILED | _OWN.get(kind, {}) | _STORED_SINCE_FORMAT_2.get(kind, {}))
    for kind in (*KINDS, REVOCATION)
}
_SEEN = {kind: _COMMON | _ONLY_SEEN | _OWN.get(kind, {}) | seen for kind, seen in _SEEN_OTHERWISE.items()}
# What a caller who gives records in place of the ledger may leave out.
_DEFAULTS = {"argv_sha256": '""', "tests": "[]"}
RECORD_TYPES = {
    kind: Type("record", fields=tuple(Field(name, type, _DEFAULTS.get(name)) for name, type in _SEEN[kind].items()))
    for kind in KINDS
}
_EVERY_FIELD = {field.name: optional(field.type) for type in RECORD_TYPES.values() for field in type.fields}
RECORD_TYPES[ALL] = _record(_EVERY_FIELD | _COMMON | _ONLY_SEEN | {"tree": optional(STR)})
_DECLARED = {kind: [field.name for field in type.fields] for (_, kind), type in BODY_TYPES.items()}
_COPIED = {kind: [name for name in _DECLARED[kind] if name in seen] for kind, seen in _SEEN.items()}


def record_of(id: str, body: dict[str, Any]) -> Record:
    """Give an unattested record, in which a policy that reads only the obvious field is not misled."""
    kind = body["kind"]
    record: Record = dict.fromkeys(_SEEN[kind]) | {name: body.get(name) for name in _COPIED[kind]}
    record.update(id=id, key=None, roles=[], emails=[])
    if kind == "run":
        record["outcome"], record["exit_code"] = _result_of(body)
        record["tests"] = record["tests"] or []
        record["coverage"] = record["coverage"] and _coverage_of(record["coverage"])
        record["manual"] = body["outcome"] == "manual"
        record["argv_sha256"] = record["argv_sha256"] or argv_sha256(body["argv"])
    elif kind == "approval" and record["file"] is not None:
        record["tree"] = None
    elif kind == "step":
        record["claimed_actor"] = body["actor"]
    return record


def marks_of(ran: Mapping[int, bool]) -> str:
    """Spell, as a run's body holds it, which lines of a file were measured and whether each ran."""
    marks = {True: _RAN, False: _MISSED, None: _UNMEASURED}
    return "".join(marks[ran.get(number)] for number in range(1, max(ran, default=0) + 1))


def _coverage_of(stored: dict[str, Any]) -> dict[str, Any]:
    def numbers(marks: str, wanted: str) -> list[int]:
        return [number for number, mark in enumerate(marks, 1) if mark == wanted]

    files = [
        {"path": each["path"], "covered": numbers(each["lines"], _RAN), "missed": numbers(each["lines"], _MISSED)}
        for each in stored["files"]
    ]
    return {"glob": stored["glob"], "fault": stored.get("fault"), "files": files}


def _result_of(run: dict[str, Any]) -> tuple[str, int]:
    """Give a run's outcome, and an exit code that is 0 only for a pass."""
    if run["outcome"] == "timeout":
        return "timeout", TIMED_OUT
    if run["outcome"] == "signal":
        return "signal", run["exit_code"] or SIGNALLED
    if run["outcome"] == "exited" and (run.get("tree_after") != run["tree"] or run.get("touched")):
        return "tree-changed", run["exit_code"] or NO_PASS
    if run["outcome"] == "exited" and run["exit_code"] == 0 and run.get("runner") is not None:
        if not run.get("tests"):
            return "no-tests", NO_PASS
        if any(test["outcome"] == "failed" for test in run["tests"]):
            return "tests-failed", NO_PASS
    return run["outcome"], run["exit_code"]
