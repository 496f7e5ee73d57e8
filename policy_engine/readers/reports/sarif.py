"""The `sarif(glob)` reader: one record a result, from SARIF 2.1.0 runs that finished."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, TypeVar

from ...formats.json.parsing import parse_json
from ...model.errors import EvaluationError, InputInvalid
from ...model.limits import Pay
from ...model.sites import KeyPath
from ...model.wording import quoted
from ...project.documents import LineFinder, pointer_of
from ...project.files import Project
from ...project.registry import BuiltInRegistry, Traits
from .gathering import Record, Report, reports
from .paths import SourcePaths

REGISTRY = BuiltInRegistry()
Kind = TypeVar("Kind")

_LEVELS = ("error", "warning", "note", "none")
_KINDS = ("fail", "review", "open", "informational", "pass", "notApplicable")
_WANTED = {str: "text", int: "a whole number", bool: "true or false", list: "a list", dict: "a mapping"}


@REGISTRY.reader_with(
    Traits(reports_a_run=True, empty_is_clean=True),
    'sarif(glob: Patterns, root: str? = null) -> list[{tool: str, rule: str, level: "error"|"warning"|"note"|"none", '
    "message: str, path: str?, line: int?, suppressed: bool}]",
)
def sarif(project: Project, glob: str | list[str], root: str | None = None) -> list[Record]:
    """The results in every SARIF log that matches. A run that did not finish is an error."""
    paths = SourcePaths(project, root)
    return [result for report in reports(project, glob) for result in _read(project, report, paths)]


class _Object:
    """A JSON object whose members are checked as they are read. An absent object reads as an empty one."""

    def __init__(self, members: Any, path: KeyPath, file: str, lines: LineFinder) -> None:
        self.members, self.path, self._file, self._lines = members, path, file, lines
        if not isinstance(members, dict):
            raise self.fault(InputInvalid, f"`{pointer_of(path) or '/'}` must be a mapping")

    def get(self, key: str, kind: type[Kind]) -> Kind | None:
        value: Kind | None = self.members.get(key)
        if value is not None and type(value) is not kind:
            raise self.fault(InputInvalid, f"{quoted(key)} must be {_WANTED[kind]}", key)
        return value

    @cached_property
    def guid(self) -> str:
        return (self.get("guid", str) or "").lower()

    def choice(self, key: str, choices: tuple[str, ...]) -> str | None:
        value = self.get(key, str)
        if value is not None and value not in choices:
            raise self.fault(InputInvalid, f"`{key}` must be one of {', '.join(choices)}, not {quoted(value)}", key)
        return value

    def child(self, key: str) -> "_Object":
        return _Object(self.get(key, dict) or {}, (*self.path, key), self._file, self._lines)

    def children(self, key: str) -> list["_Object"]:
        items = enumerate(self.get(key, list) or [])
        return [_Object(item, (*self.path, key, index), self._file, self._lines) for index, item in items]

    def pick(self, key: str, targets: list["_Object"]) -> "_Object | None":
        """Follow an index, for which -1 means none."""
        index = self.get(key, int)
        if index is None or index == -1:
            return None
        if not 0 <= index < len(targets):
            raise self.fault(InputInvalid, f"`{key}` points at nothing; write the report again", key)
        return targets[index]

    def fault(self, kind: type[EvaluationError], message: str, *key: str) -> EvaluationError:
        path = (*self.path, *key)
        return kind(message, self._file, self._lines([path]).get(path))


def _read(project: Project, report: Report, paths: SourcePaths) -> list[Record]:
    paths.pay = report.pay
    report.pay(24 * report.text.count("}"))
    value, lines = parse_json(report.text, report.name)
    log = _Object(value, (), report.name, lines)
    if log.members.get("version") != "2.1.0":
        raise log.fault(InputInvalid, "this is not a SARIF log with the `version` 2.1.0", "version")
    if not (runs := log.children("runs")):
        raise log.fault(EvaluationError, f"`{report.name}` has no runs in it; run the tool again", "runs")
    found = [result for run in runs for result in _Run(run, report.pay).results()]
    results = [result for result, _ in found]
    placed = [result for result in results if result["path"]]
    base = paths.base_of(report.name, [result["path"] for result in placed], search=False)
    for result in placed:
        result["path"] = paths.of(result["path"], base)
    paths.require_some_inside([result["path"] for result in placed], report.name)

    def find_lines(wanted: Collection[KeyPath]) -> dict[KeyPath, int]:
        sources = {found[int(path[0])][1]: path for path in wanted}
        return {sources[source]: line for source, line in lines(sources).items()}

    report.place(project, results, find_lines)
    return results


class _Run:
    def __init__(self, run: _Object, pay: Pay) -> None:
        pay(100)
        self._run, self._pay = run, pay
        self._driver = run.child("tool").child("driver")
        self._extensions = run.child("tool").children("extensions")
        self._invocations = run.children("invocations")
        self._rules = {id(each): each.children("rules") for each in (self._driver, *self._extensions)}
        self._rules_by_id = {
            component: {key: rule for rule in reversed(rules) for key in (rule.get("id", str), rule.guid) if key}
            for component, rules in self._rules.items()
        }

    def results(self) -> Iterator[tuple[Record, KeyPath]]:
        if not (tool := self._driver.get("name", str)):
            raise self._run.fault(InputInvalid, "this run has no `tool.driver.name`")
        self._require_finished(quoted(tool))
        for result in self._run.children("results"):
            kind, level = result.choice("kind", _KINDS), result.choice("level", _LEVELS)
            is_no_finding = kind in ("pass", "notApplicable") and level in (None, "none")
            if is_no_finding or result.get("baselineState", str) == "absent":
                continue
            name, rule = self._rule(result.child("rule"), result)
            states = [each.get("status", str) or each.get("state", str) for each in result.children("suppressions")]
            record = {
                "tool": tool,
                "rule": name,
                "level": level or ("none" if kind == "informational" else self._level(name, rule)),
                "message": self._message(result.child("message"), rule),
                **self._location(result),
                "suppressed": bool(states) and all(state in (None, "accepted") for state in states),
            }
            yield record, result.path

    def _require_finished(self, tool: str) -> None:
        for invocation in self._invocations:
            if not invocation.get("executionSuccessful", bool):
                raise invocation.fault(EvaluationError, f"the run of {tool} did not succeed; run it again")
            for key in ("toolExecutionNotifications", "toolConfigurationNotifications"):
                for notice in invocation.children(key):
                    if notice.choice("level", _LEVELS) == "error":
                        said = quoted(notice.child("message").get("text", str) or "")
                        raise notice.fault(EvaluationError, f"{tool} could not analyse everything: {said}")
        if self._run.get("results", list) is None:
            raise self._run.fault(EvaluationError, f"the run of {tool} gives no `results`, not even `[]`; run it again")
        if self._run.child("externalPropertyFileReferences").members:
            raise self._run.fault(EvaluationError, f"the run of {tool} keeps parts in other files; write it as one")

    def _rule(self, reference: _Object, result: _Object) -> tuple[str, _Object]:
        """Give the id of the rule that a reference or its result names, and its descriptor."""
        self._pay(100 + 4 * len(self._extensions))
        name = result.get("ruleId", str) or reference.get("id", str) or ""
        owner = self._component(reference.child("toolComponent"))
        rules = self._rules[id(owner or self._driver)]
        rule = reference.pick("index", rules) or result.pick("ruleIndex", rules)
        # An id such as `CA5350/md5` is a case of the rule `CA5350`.
        for each in (reference.guid, name, name.rpartition("/")[0]):
            for by_id in [self._rules_by_id[id(owner)]] if owner else self._rules_by_id.values():
                rule = rule or by_id.get(each)
        return (name or rule.get("id", str) or "", rule) if rule else (name, reference)

    def _component(self, reference: _Object) -> _Object | None:
        components = (self._driver, *self._extensions)
        if found := reference.pick("index", self._extensions):
            return found
        if found := next((each for each in components if reference.guid and each.guid == reference.guid), None):
            return found
        name = reference.get("name", str)
        if (
            found := next((each for each in components if name and each.get("name", str) == name), None)
        ) or not reference.guid:
            return found
        raise reference.fault(InputInvalid, "`guid` points at nothing; write the report again", "guid")

    def _level(self, name: str, rule: _Object) -> str:
        overridden = self._overrides.get(rule.get("id", str) or name)
        return overridden or rule.child("defaultConfiguration").choice("level", _LEVELS) or "warning"

    @cached_property
    def _overrides(self) -> dict[str, str]:
        """The level that the invocations set for a rule: the gravest, where they differ."""
        levels: dict[str, str] = {}
        for invocation in self._invocations:
            for override in invocation.children("ruleConfigurationOverrides"):
                name, _ = self._rule(override.child("descriptor"), override)
                if level := override.child("configuration").choice("level", _LEVELS):
                    levels[name] = min(level, levels.get(name, level), key=_LEVELS.index)
        return levels

    def _message(self, message: _Object, rule: _Object) -> str:
        text = message.get("text", str)
        if text is None and (key := message.get("id", str)):
            stores = rule.child("messageStrings"), self._driver.child("globalMessageStrings")
            text = next(filter(None, (store.child(key).get("text", str) for store in stores)), key)
        arguments = {f"{{{index}}}": str(each) for index, each in enumerate(message.get("arguments", list) or [])}
        if not arguments:
            return text or ""
        self._pay(len(text or "") // 8 + (text or "").count("{") * (4 + max(map(len, arguments.values())) // 16))
        fillings = arguments | {"{{": "{", "}}": "}"}
        return re.sub(r"\{\{|\}\}|\{[0-9]+\}", lambda hole: fillings.get(hole[0], hole[0]), text or "")

    def _location(self, result: _Object) -> Record:
        places = [each.child("physicalLocation") for each in result.children("locations")]
        for place in places:
            artifact = place.child("artifactLocation")
            if artifact.get("uri", str) is None and (listed := artifact.pick("index", self._artifacts)):
                artifact = listed.child("location")
            if artifact.get("uri", str):
                return {"path": self._path(artifact), "line": place.child("region").get("startLine", int)}
        return {"path": None, "line": None}

    @cached_property
    def _artifacts(self) -> list[_Object]:
        return self._run.children("artifacts")

    def _path(self, artifact: _Object) -> str:
        from urllib.parse import unquote

        uri, followed = artifact.get("uri", str) or "", set()
        # A base that the log does not define, such as `%SRCROOT%`, is the project root.
        while (base := artifact.get("uriBaseId", str)) and not re.match(r"/|[A-Za-z][\w+.-]*:", uri):
            if base in followed:
                raise artifact.fault(InputInvalid, f"the base {quoted(base)} is defined by itself")
            followed.add(base)
            self._pay(24 + len(uri) // 16)
            artifact = self._run.child("originalUriBaseIds").child(base)
            if folder := artifact.get("uri", str):
                uri = f"{folder.removesuffix('/')}/{uri}"
        self._pay(len(uri) // 8 + 2 * uri.count("%"))
        return unquote(re.sub(r"(?i)^file:(//(localhost)?(?=/))?", "", uri))
