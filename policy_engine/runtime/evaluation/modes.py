"""Choosing the mode."""

from ...model.grades import FAILED, UNAVAILABLE
from ...model.sites import Site
from ..plan import ModesPlan
from .notes import Blocked, Note, attempt
from .state import Evaluation


def choose_mode(evaluation: Evaluation, plan: ModesPlan) -> str:
    tests = dict(plan.modes)

    def fits(mode: str) -> bool:
        test = tests[mode]
        return test is None or bool(evaluation.code[test](evaluation))

    def lightest() -> str | None:
        return next(filter(fits, tests), None)

    if plan.declared is None:
        if (mode := lightest()) is None:
            raise Blocked(Note(plan.origin, "no-mode-fits", UNAVAILABLE, "no mode fits this work"))
        return mode

    declared: str = evaluation.code[plan.declared](evaluation)
    if declared in tests and fits(declared):
        return declared
    message = f"the declared mode `{declared}` " + ("does not fit" if declared in tests else "is unknown")
    if (better := attempt(lightest)) is not None:
        message += f"; the lightest that fits is `{better}`"
    site = plan.declared_site and attempt(lambda: Site(*evaluation.code[plan.declared_site or ""](evaluation)))
    fix = better and f"Declare the mode `{better}`."
    raise Blocked(Note(plan.origin, "wrong-mode", FAILED, message, fix, site or None))
