"""A check's command: from the text that a policy gives to the words that are run, and their digest."""

import re
from collections.abc import Sequence

from .digests import sha256_of
from .errors import EvaluationError
from .values import canonical, describe

_QUOTED = r"""\\.|'[^']*+'|"(?:[^"\\]|\\.)*+\""""
_FOR_A_SHELL = r"[|&;<>()$`*?\n]|^\s*\w+=|(?:^|\s)[~#]"


def shell_words(command: str) -> list[str]:
    import shlex

    try:
        return shlex.split(command)
    except ValueError as error:
        raise EvaluationError(f"the command {describe(command)} cannot be split: {str(error).lower()}") from None


def command_words(command: str) -> list[str]:
    """Give a command's words or, if it has what only a shell understands, such as `&&`, those that start a shell."""
    needs_shell = re.search(_FOR_A_SHELL, re.sub(_QUOTED, "-", command.strip(), flags=re.DOTALL))
    return ["sh", "-ec", command] if needs_shell else shell_words(command)


def argv_sha256(argv: Sequence[str]) -> str:
    return sha256_of(canonical(list(argv), ascii=True).encode())
