"""What a pack gives a project: the files of its `templates/` folder, and a policy if they hold none."""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import PurePath

from ...authoring.formatting import format_policy
from ...compiler.pipeline import analyse_file
from ...compiler.sources.files import Sources
from ...git.command import Git
from ...model.errors import InputInvalid
from ...model.grades import GRADES, Grade
from ...project.files import Project
from ...project.paths import glob_matcher, normalise
from ...runtime.plan import ParamPlan, Plan
from ...syntax.layout import WIDTH
from ...syntax.printer import string_text
from ...system.installation import COPIES, MAIN_POLICIES, PACK, PINS
from ..discovery import has_policy, policy_of
from .placeholders import Facts, filled, lines_with_checks
from .starter import AGENTS, IGNORE, POLICY

POLICIES = tuple(f".policy/{name}" for name in MAIN_POLICIES)
# The params that a generated policy sets, each with its type and its declaration.
_BOUND = {
    "base": ("str", "# The branch that changes are merged into.\nparam base: str = {{init.base}}"),
    "checks": ("map[str]", "# What every change must pass.\nlet checks: map[str] = {{init.checks}}"),
}


class Templates:
    """A pack's templates, for one project. Nothing here writes."""

    def __init__(self, project: Project, pack: str, base: str, checks: dict[str, str]) -> None:
        self._project, self._pack = project, pack
        self._facts = Facts(base, checks, self._matching)
        self._texts = Sources(root=project.root).pack(pack).templates()
        if not any(path in self._texts for path in POLICIES):
            self._texts[POLICY] = _policy_on(pack, project.root)

    @property
    def instructions(self) -> bytes:
        return filled(self._texts.get(AGENTS, b""), AGENTS, self._facts)

    @property
    def ignore_lines(self) -> list[str]:
        return [line for line in self._texts.get(IGNORE, b"").decode("utf-8-sig", "replace").splitlines() if line]

    def takes_checks(self, path: str) -> bool:
        return bool(lines_with_checks(self._texts.get(path, b"")))

    def files(self) -> dict[str, bytes]:
        """Give the files that the project lacks, and those whose checks an earlier `init` had to leave empty."""
        files = {}
        for path in sorted(self._texts.keys() - {AGENTS, IGNORE}):
            self._require_place(path)
            if self._project.kind(path) == "missing":
                if path not in POLICIES or not has_policy(self._project.root):
                    files[path] = self._new(path)
            elif self._project.kind(path, follow=True) == "file" and (content := self._with_checks(path)):
                files[path] = content
        return files

    def plan(self, files: Mapping[str, bytes]) -> Plan:
        """Compile the project's policy as it will be with these files. Raises PolicyError if it is broken."""
        drafts = {self._project.resolve(path): content.decode(errors="replace") for path, content in files.items()}
        main = policy_of(self._project.root, lambda path: os.path.realpath(path) in drafts or os.path.lexists(path))
        return analyse_file(os.path.relpath(main), sources=Sources(drafts=drafts)).plan()

    def _new(self, path: str) -> bytes:
        content = filled(self._texts[path], path, self._facts)
        # What was filled in may be too long for its line.
        is_too_wide = path.endswith(".policy") and any(len(line) > WIDTH for line in content.splitlines())
        return format_policy(path, content) if is_too_wide else content

    def _with_checks(self, path: str) -> bytes | None:
        lines = lines_with_checks(self._texts[path])
        content = before = self._project.read(path) if lines else b""
        for line in lines:
            empty = re.escape(filled(line, path, self._facts._replace(checks={})))
            if found := re.search(rb"(?m)^%b(?=\r?$)" % empty, content):
                content = content[: found.start()] + filled(line, path, self._facts) + content[found.end() :]
        return content if content != before else None

    def _require_place(self, path: str) -> None:
        folder = os.path.dirname(path) or "."
        real = PurePath(self._project.resolve(folder), os.path.basename(path)).relative_to(self._project.root)
        is_of_packs = f"{real.as_posix().lower()}/".startswith((f"{COPIES}/", f"{PINS}/"))
        if is_of_packs or normalise(path) != path or ".git" in (part.lower().rstrip(". ") for part in real.parts):
            raise InputInvalid(f"`{PACK}{self._pack}` has a template for `{path}`, where none may be written")
        for parent in map(str, PurePath(path).parents[:-1]):
            if self._project.kind(parent) != "missing" and self._project.kind(parent, follow=True) != "directory":
                raise InputInvalid(f"cannot write `{path}`, since `{parent}` is not a folder")

    def _matching(self, globs: list[str]) -> list[str]:
        return list(dict.fromkeys(path for glob in globs for path in filter(glob_matcher(glob), self._listing)))

    @cached_property
    def _listing(self) -> list[str]:
        """The files that git sees, and those that `init` is about to write."""
        seen = Git(self._project.root).text("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
        present = (path for path in seen if os.path.isfile(os.path.join(self._project.root, path)))
        return sorted({*present, *self._texts, AGENTS, IGNORE})


def _policy_on(pack: str, root: str) -> bytes:
    """Write a template that imports the pack and offers each of its gates or, if it has none, its rules as one."""
    plan = analyse_file(PACK + pack, sources=Sources(root=root)).plan()
    types = {name: str(each.type) for name, each in plan.values.items() if isinstance(each, ParamPlan)}
    bound = [name for name, (type, _) in _BOUND.items() if types.get(name) == type]
    alias = "the_" * (pack in _BOUND) + pack.replace("-", "_")
    bindings = " with " + ", ".join(f"{name} = {name}" for name in bound) if bound else ""
    parts = [
        f"# `policy-engine packs {pack}` lists the pack's params. Add your own rules to the gates below.\nlanguage 1",
        *(_BOUND[name][1] for name in bound),
        f'import "{PACK}{pack}" as {alias}{bindings}',
    ]
    if machine := plan.followed or _only_machine(plan):
        parts.append(f"follow {alias}.{machine}")
    for gate in map(plan.members.__getitem__, plan.gates):
        title = f" {string_text(gate.title)}" if gate.title else ""
        accepts = "" if GRADES[gate.accepts] is Grade.VERIFIED else f" accepts {GRADES[gate.accepts].value}"
        parts.append(f"gate {gate.name}{title}{accepts} {{\n  {alias}.{gate.name}\n}}")
    if not plan.gates:
        if not (rules := [f"  {alias}.{name}\n" for name in plan.members if "." not in name]):
            raise InputInvalid(f"`{PACK}{pack}` has no gate and no rule; import it in a policy of your own")
        parts.append(f"gate merge {{\n{''.join(rules)}}}")
    return ("\n\n".join(parts) + "\n").encode()


def _only_machine(plan: Plan) -> str | None:
    """Of the pack's own that can run alone."""
    embedded = {state.embeds[0] for each in plan.machines.values() for state in each.states.values() if state.embeds}
    own = (name for name in plan.machines if "." not in name and name not in embedded)
    whole = [name for name in own if all(code for _, code in plan.machines[name].start)]
    return whole[0] if len(whole) == 1 else None
