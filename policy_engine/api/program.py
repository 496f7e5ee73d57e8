"""A compiled policy as the rest of the API sees it: its plan, its code, and how to compile it again."""

import os
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from ..model.diagnostics import wrong_call
from ..model.tuples import LightTuple
from ..project.files import Project
from ..project.registry import Extension
from ..runtime.evaluation.lazy import LazyEvaluation
from ..runtime.evaluation.state import Evaluation
from ..runtime.plan import Plan
from ..system.installation import PACK
from .arguments import Root, make_request

if TYPE_CHECKING:
    from ..compiler.pipeline import Analysis


class Setting(NamedTuple):
    """The world in which a policy is judged, as `Policy.check` takes it."""

    root: Root
    params: Mapping[str, Any] | None = None
    inputs: Mapping[str, Any] | None = None
    attested: Collection[str] = ()
    now: datetime | str | None = None
    commit: str | None = None  # the one to judge, in place of the work tree


class Recipe(LightTuple):
    """Where a policy came from. `name` is that of a file or a pack or, for `text`, its format."""

    name: str
    text: str | None
    root: str
    commit: str | None
    registry: Iterable[Extension] | None
    working_directory: str

    def analysis(self, query: str | None = None) -> "Analysis":
        from ..compiler.pipeline import analyse_file, analyse_text
        from ..compiler.sources.files import Sources
        from ..compiler.sources.revision import Revision

        if self.text is not None:
            return analyse_text(self.text, self.name == "yaml", self.registry, query=query)
        name, root = self.name, self.root
        if os.getcwd() != self.working_directory:
            root = os.path.join(self.working_directory, root)
            name = name if name.startswith(PACK) else os.path.join(self.working_directory, name)
        sources = Sources(Revision(root, self.commit) if self.commit else None, root=root)
        return analyse_file(name, self.registry, query=query, sources=sources)


class Program:
    __slots__ = ("code", "plan", "recipe")

    def __init__(self, plan: Plan, recipe: Recipe) -> None:
        self.plan = plan
        self.code = plan.link()
        self.recipe = recipe

    def evaluation(self, needed_params: Collection[str], setting: Setting) -> Evaluation:
        root, params, inputs, attested, now, commit = setting
        request = make_request(self.plan, needed_params, root, params or {}, inputs or {}, attested, now)
        if commit is not None:
            request.project = _committed(root, commit, self.plan.commit)
        return LazyEvaluation(self.plan, self.code, request)

    def analysis(self, query: str | None = None) -> "Analysis":
        """Compile the policy again, for a tool that needs more than its plan."""
        analysis = self.recipe.analysis(query)
        if analysis.sources.sha256 != self.plan.sha256:
            raise wrong_call("usage", "the policy's files have changed since it was loaded", "load it again")
        return analysis

    def __reduce__(self) -> tuple[Any, ...]:
        """A registry may hold functions that cannot be pickled. Those that the policy does not call are left behind."""
        used = {id(each) for each in self.plan.constants.values()}
        called = tuple(each for each in self.recipe.registry or () if id(each.target) in used)
        return Program, (self.plan, self.recipe._replace(registry=called))


def _committed(root: Root, revision: str, policy_commit: str | None) -> Project:
    from ..compiler.sources.revision import Revision
    from ..git.committed import CommittedProject

    return CommittedProject(root, Revision(os.fspath(root), revision).commit, policy_commit)
