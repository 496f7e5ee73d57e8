"""The optional parts of an installation."""

from importlib.util import find_spec

from .. import PolicyError


def require_extra(module: str, extra: str) -> None:
    """`module` is the top-level package that the extra installs."""
    if find_spec(module) is None:
        help = f"in a clone of policy-engine, run `pip install '.[{extra}]'`"
        raise PolicyError.wrong_call(
            "missing-extra", f"this command needs the `{extra}` extra, which is not installed", help
        )
