"""Policy as code with graded verdicts. Only the names in `__all__` are public."""

from .model.version import VERSION

TYPE_CHECKING = False  # without importing `typing`, so that the command line can first stop the collector
if TYPE_CHECKING:
    from .api.authoring.comparing import diff
    from .api.authoring.editing import Draft, Hover
    from .api.authoring.formatting import format_files, format_text
    from .api.authoring.linting import lint, lint_help
    from .api.authoring.testing import run_tests
    from .api.ci import ci, ci_judge, ci_run
    from .api.evidence.keys import Key, add_signer
    from .api.inspection import QueryFailed
    from .api.ledger import Ledger
    from .api.loading import describe_packs, load, loads
    from .api.machines.recorded import RecordedRun
    from .api.machines.stepping import Exit, Machine, Run, StepRefused
    from .api.policy import Policy
    from .api.sessions import AgentSession
    from .api.setup.doctor import doctor
    from .api.setup.initialising import init
    from .api.sharing.managing import add_pack, remove_pack, update_pack
    from .api.verdict import Verdict
    from .model.diagnostics import Diagnostic, PolicyError, PolicyWarning
    from .model.errors import EvaluationError, InputInvalid, InputMissing
    from .model.grades import Grade
    from .model.wants import Want
    from .model.wording import printable, printable_json
    from .project.files import Project
    from .project.registry import Registry
    from .runtime.evaluation.state import Watcher
    from .runtime.grading.verdict import Finding, RuleResult
    from .system.deadline import OutOfTime, deadline
else:
    # Each command needs few of these, and it must start quickly.
    _HOMES = {
        ".api.authoring.comparing": ("diff",),
        ".api.authoring.editing": ("Draft", "Hover"),
        ".api.authoring.formatting": ("format_files", "format_text"),
        ".api.authoring.linting": ("lint", "lint_help"),
        ".api.authoring.testing": ("run_tests",),
        ".api.ci": ("ci", "ci_judge", "ci_run"),
        ".api.evidence.keys": ("Key", "add_signer"),
        ".api.inspection": ("QueryFailed",),
        ".api.ledger": ("Ledger",),
        ".api.loading": ("describe_packs", "load", "loads"),
        ".api.machines.recorded": ("RecordedRun",),
        ".api.machines.stepping": ("Exit", "Machine", "Run", "StepRefused"),
        ".api.policy": ("Policy",),
        ".api.sessions": ("AgentSession",),
        ".api.setup.doctor": ("doctor",),
        ".api.setup.initialising": ("init",),
        ".api.sharing.managing": ("add_pack", "remove_pack", "update_pack"),
        ".api.verdict": ("Verdict",),
        ".model.diagnostics": ("Diagnostic", "PolicyError", "PolicyWarning"),
        ".model.errors": ("EvaluationError", "InputInvalid", "InputMissing"),
        ".model.grades": ("Grade",),
        ".model.wants": ("Want",),
        ".model.wording": ("printable", "printable_json"),
        ".project.files": ("Project",),
        ".project.registry": ("Registry",),
        ".runtime.evaluation.state": ("Watcher",),
        ".runtime.grading.verdict": ("Finding", "RuleResult"),
        ".system.deadline": ("OutOfTime", "deadline"),
    }

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for module, names in _HOMES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(module, __name__), name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__ = VERSION
__all__ = [
    "AgentSession",
    "Diagnostic",
    "Draft",
    "EvaluationError",
    "Exit",
    "Finding",
    "Grade",
    "Hover",
    "InputInvalid",
    "InputMissing",
    "Key",
    "Ledger",
    "Machine",
    "OutOfTime",
    "Policy",
    "PolicyError",
    "PolicyWarning",
    "Project",
    "QueryFailed",
    "RecordedRun",
    "Registry",
    "RuleResult",
    "Run",
    "StepRefused",
    "Verdict",
    "Want",
    "Watcher",
    "add_pack",
    "add_signer",
    "ci",
    "ci_judge",
    "ci_run",
    "deadline",
    "describe_packs",
    "diff",
    "doctor",
    "format_files",
    "format_text",
    "init",
    "lint",
    "lint_help",
    "load",
    "loads",
    "printable",
    "printable_json",
    "remove_pack",
    "run_tests",
    "update_pack",
]
