"""Policy as code with graded verdicts. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from .api.policy import Policy, load, loads
from .model.diagnostics import Diagnostic, PolicyError
from .model.errors import EvaluationError, InputInvalid, InputMissing
from .model.grades import Grade
from .model.version import VERSION
from .project.files import Project
from .project.registry import Registry
from .runtime.grading.verdict import Finding, RuleResult, Verdict

if TYPE_CHECKING:
    from .api.machines import Exit, Machine, Run, StepRefused
else:

    def __getattr__(name: str) -> type:
        # A check has no use for these, and it must start quickly.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .api import machines as runs

        return getattr(runs, name)


__version__ = VERSION
__all__ = [
    "Diagnostic",
    "EvaluationError",
    "Exit",
    "Finding",
    "Grade",
    "InputInvalid",
    "InputMissing",
    "Machine",
    "Policy",
    "PolicyError",
    "Project",
    "Registry",
    "RuleResult",
    "Run",
    "StepRefused",
    "Verdict",
    "load",
    "loads",
]
