"""Finds the programs that a command starts, through shells, launchers and the scripts of package.json."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

_MOST_LEVELS = 8
_SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
_CONTROL = ("if", "case", "for", "while", "until", "function", "{")
_PACKAGE_MANAGERS = ("npm", "yarn", "pnpm")
# These start the rest of their words, and hand the environment on.
_LAUNCHERS = re.compile(
    r"(?:env|exec|time|nice|cross-env|npx|uvx|c8|nyc|xvfb-run|timeout \S+|(?:uv|poetry|pdm|pipenv) run"
    r"|(?:npm|yarn|pnpm) exec)(?= )"
)
_OPTIONS_WITH_A_VALUE = ("--with", "--extra", "--group", "--python", "--package", "--project", "--directory", "-p")
_QUESTIONS = {"--version", "--help", "-h"}
# In a shell, this text is one operator, one comment or one word.
_TOKEN = re.compile(r"""&&|\|\||\d*>&\d|&?\d*>>?|[;|&()<\n]|#.*|(?:[^\s;|&()<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+""")


class Command(NamedTuple):
    words: tuple[str, ...]
    folder: str
    replaced: frozenset[str] = frozenset()  # the variables that it is given other values of
    is_certain: bool = True  # it runs whenever the whole command succeeds
    is_shown: bool = True  # its output reaches ours whole

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0])


def commands_of(argv: Sequence[str], root: str) -> list[Command]:
    """What cannot be seen through, such as `make test`, is given as it stands."""
    found = _expand(Command(tuple(argv), root), _MOST_LEVELS)
    return [command for command in found if not _QUESTIONS.intersection(command.words)]


def _expand(command: Command, levels: int) -> Iterator[Command]:
    command = _unwrapped(command)
    if not command.words:
        return
    inner = _inner(command) if levels else None
    if inner is None:
        yield command
    for each in inner or ():
        yield from _expand(each, levels - 1)


def _unwrapped(command: Command) -> Command:
    words, replaced = command.words, command.replaced
    while words:
        if re.match(r"\w+=", words[0]):
            words, replaced = words[1:], replaced | _replaced_by(words[:1])
        elif launcher := _LAUNCHERS.match(" ".join((os.path.basename(words[0]), *words[1:3]))):
            rest = words[len(launcher[0].split()) :]
            if launcher[0] == "env" and rest[0].startswith("-"):
                break  # its options take variables away
            while rest and rest[0].startswith("-"):
                rest = rest[2 if rest[0] in _OPTIONS_WITH_A_VALUE else 1 :]
            words = rest
        else:
            break
    return command._replace(words=words, replaced=replaced)


def _replaced_by(words: Sequence[str]) -> set[str]:
    """`PYTHONPATH=src:$PYTHONPATH` keeps what the variable held."""
    pairs = (word.partition("=") for word in words)
    return {name for name, _, value in pairs if not re.search(rf"\$\{{?{re.escape(name)}\b", value)}


def _inner(command: Command) -> list[Command] | None:
    if command.program in _SHELLS:
        for option, script in zip(command.words[1:], command.words[2:], strict=False):
            if re.fullmatch("-[a-z]*c[a-z]*", option):
                return list(_in_script(script, command))
    return _in_package(command) if command.program in _PACKAGE_MANAGERS else None


def _in_package(command: Command) -> list[Command] | None:
    words = [word for word in command.words[1:] if word not in ("-s", "--silent")]
    if words[:1] in (["run"], ["run-script"]):
        del words[0]
    own = words[: words.index("--")] if "--" in words else words
    # An option of the manager's own may choose another package.
    if not own or any(re.match(r"-[wrCF]|--(workspace|prefix|filter|recursive|dir|cwd)", word) for word in own):
        return None
    name, extra = "test" if words[0] == "t" else words[0], [word for word in words[1:] if word != "--"]
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        with open(os.path.join(command.folder, "package.json"), encoding="utf-8-sig") as file:
            scripts = json.load(file)["scripts"]
        main = scripts[name] + " " + shlex.join(extra)
        hooks = [scripts[hook] for hook in (f"pre{name}", f"post{name}") if hook in scripts]
        # Not every manager runs the hooks.
        perhaps = command._replace(is_certain=False)
        return [*_in_script(main, command), *(each for hook in hooks for each in _in_script(hook, perhaps))]
    return None if command.program == "npm" else [command._replace(words=tuple(words))]


def _in_script(script: str, outer: Command) -> Iterator[Command]:
    tokens = [token for token in _TOKEN.findall(script.replace("\\\n", " ")) if not token.startswith("#")]
    if "(" in tokens or "<" in tokens or "`" in script:
        # A subshell has its own folder and variables, and a here-document is no command.
        outer = outer._replace(is_certain=False)
    words: list[str] = []
    is_shown, is_fallback = True, False
    for token, following in zip([*tokens, ";"], [*tokens[1:], "", ""], strict=False):
        if re.fullmatch(r"&?\d*>>?|\d*>&\d", token):
            is_shown &= token.startswith("2") or ">&" in token
        elif token not in ("&&", "||", ";", "|", "&", "(", ")", "<", "\n"):
            words += shlex.split(token)
        elif words:
            if words[0] == "cd":
                outer = outer._replace(folder=os.path.join(outer.folder, words[-1]))
            elif words[0] in ("export", "unset") or all(re.match(r"\w+=", word) for word in words):
                outer = outer._replace(replaced=outer.replaced | _replaced_by(words))
            elif words[0] in _CONTROL:
                outer = outer._replace(is_certain=False)
            if words[0] not in ("cd", "export", "unset", "set", "true", "echo", "exit", "tee"):
                yield outer._replace(
                    words=tuple(words),
                    is_certain=outer.is_certain and not is_fallback and token != "&",
                    is_shown=outer.is_shown and is_shown and (token != "|" or following == "tee"),
                )
            words, is_shown, is_fallback = [], True, token == "||"
