"""The files that a shell command plainly writes. It catches slips; only the gate at stop sees every change."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

_WRITES_ALL = ("rm", "unlink", "mv", "tee", "touch", "shred", "rmdir")
_WRITES_LAST = ("cp", "ln", "install", "truncate")
_EDITS_IN_PLACE = ("sed", "perl")
_WRAPPERS = ("sudo", "env", "command", "nohup", "time", "exec", "then", "do", "else", "{")
_SHELLS = ("sh", "bash", "zsh", "dash")
_HEREDOC = r"""(?<!<)<<-?[ \t]*(['"]?)(\w+)\1"""
_QUOTED_OPERATOR = r"""\\[<>|&;()]|(['"])[<>|&;()]+\1"""


def shell_targets(command: str, patched: list[str]) -> list[str]:
    """`patched` are the files of a patch in the command, which follow a `cd` as the others do."""
    folder, targets, unplaced = "", [], patched
    for words, redirected in _simple_commands(command):
        while words and (words[0] in _WRAPPERS or re.match(r"\w+=", words[0])):
            del words[0]
        program = os.path.basename(words[0]) if words else ""
        written = [*redirected, *_written(program, words[1:])]
        targets += [os.path.join(folder, os.path.expanduser(path)) for path in written if _is_a_plain_path(path)]
        if program == "cd" and len(words) == 2:
            folder = os.path.join(folder, os.path.expanduser(words[1]))
        elif program in ("apply_patch", "applypatch"):
            targets, unplaced = targets + [os.path.join(folder, path) for path in patched], []
    return targets + unplaced


def _written(program: str, arguments: list[str]) -> list[str]:
    operands = [word for word in arguments if not word.startswith("-")]
    flags = [word for word in arguments if word.startswith("-")]
    if program in _WRITES_ALL:
        return operands
    if program in _WRITES_LAST:
        return operands[-1:]
    if program in _EDITS_IN_PLACE and any(re.match(r"-[a-zA-Z]{0,3}i|--in-place", flag) for flag in flags):
        scripts = sum(bool(re.fullmatch(r"-[a-z]*e|--expression", flag)) for flag in flags)
        return [word for word in operands if word][max(scripts, 1) :]
    if program == "dd":
        return [word.removeprefix("of=") for word in operands if word.startswith("of=")]
    if program == "git" and operands[:1] in (["rm"], ["mv"]):
        return operands[1:]
    if program in _SHELLS and operands and any(re.fullmatch(r"-[a-z]*c", flag) for flag in flags):
        return shell_targets(operands[0], [])
    return []


def _is_a_plain_path(path: str) -> bool:
    return bool(path) and not path.startswith("/dev/") and not any(mark in path for mark in "$`\\")


def _simple_commands(command: str) -> Iterator[tuple[list[str], list[str]]]:
    """Each command's words, and the files that its output is sent to."""
    text = re.sub(_QUOTED_OPERATOR, "''", "\n".join(_without_heredocs(command)).replace("\\\n", " "))
    lexer = shlex.shlex(re.sub(r"(?<=\s)\d(?=[<>])", "", text), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    redirected: list[str] = []
    operator = ""
    with suppress(ValueError):
        for token in lexer:
            if token and not token.strip("();<>|&\n"):
                operator = token if token.rstrip("|&").endswith(("<", ">")) else ""
                if not operator:
                    yield words, redirected
                    words, redirected = [], []
            elif operator:
                is_descriptor = operator.endswith("&") and (token.isdigit() or token == "-")
                redirected += [token] if ">" in operator and not is_descriptor else []
                operator = ""
            else:
                words.append(token)
    yield words, redirected


def _without_heredocs(command: str) -> Iterator[str]:
    ending = None
    for line in command.split("\n"):
        if ending is not None:
            ending = None if line.strip() == ending else ending
        elif not line.lstrip().startswith("#"):
            yield line
            ending = found[2] if (found := re.search(_HEREDOC, line)) else None
