"""Programs that start another, and options that stand between a program and its subcommand."""

import os
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from .options import arguments_of
from .words import Found, Unknown

SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash")
GIVEN = "_given"
# For each: its options that take a value, and how many operands come before the command.
_WRAPPERS = {
    "sudo": ("-u -g -h -p -C -D -R -T -U --user --group --chdir", 0),
    "doas": ("-u -C", 0),
    "env": ("-u -C --unset --chdir", 0),
    "command": ("", 0),
    "builtin": ("", 0),
    "{": ("", 0),  # The grammar misses the group in `time { ...; }`.
    "exec": ("-a", 0),
    "nohup": ("", 0),
    "setsid": ("", 0),
    "busybox": ("", 0),
    "time": ("-f -o --format --output", 0),
    "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n", 0),
    "stdbuf": ("-i -o -e", 0),
    "xvfb-run": ("-n -s -e -f", 0),
    "timeout": ("-k -s --kill-after --signal", 1),
    "flock": ("-w -E", 1),
    "xargs": ("-I -n -P -L -s -d -a -E --max-args --max-procs --delimiter --arg-file", 0),
    "npx": ("-p --package", 0),
    "bunx": ("-p --package", 0),
    "uvx": ("--from --with -p --python", 0),
    "uv run": ("--with -p --python --extra --group --project --directory --package --env-file", 0),
    "poetry run": ("", 0),
    "pipenv run": ("", 0),
    "pdm run": ("", 0),
    "hatch run": ("", 0),
    "pixi run": ("-e --environment", 0),
    "pipx run": ("--spec --python", 0),
    "conda run": ("-n -p --name --prefix", 0),
    "micromamba run": ("-n -p --name --prefix", 0),
    "npm exec": ("-p --package", 0),
    "pnpm exec": ("", 0),
    "pnpm dlx": ("", 0),
    "yarn dlx": ("", 0),
    "bundle exec": ("", 0),
}
_MOVES = {"sudo": "-D --chdir", "env": "-C --chdir", "uv run": "--directory", "git": "-C --work-tree"}
_BEFORE_SUBCOMMAND = {
    "git": "-C -c --git-dir --work-tree --namespace --config-env",
    "gh": "-R --repo",
    "glab": "-R --repo",
    "kubectl": "-n -s --namespace --context --kubeconfig --cluster --server --user",
    "helm": "-n --namespace --kube-context --kubeconfig",
    "docker": "-H -c -l --host --context --config --log-level",
    "terraform": "-chdir",
    "tofu": "-chdir",
    "aws": "--profile --region --output --endpoint-url",
    "npm": "-w --workspace --prefix --registry",
    "pnpm": "-C -F --dir --filter",
    "yarn": "--cwd",
    "cargo": "-C -Z --config --color",
}


class Inner(NamedTuple):
    words: list[str]
    variables: list[str]
    folder: str | None = None
    placeholder: str | None = None  # what `xargs` replaces with its input


def program_of(word: str) -> str:
    name = os.path.basename(word).removesuffix(".exe") or word
    return "policy-engine" if name.startswith("policy_engine") else name.partition("@")[0] or name


def inner_command(words: list[str]) -> Inner | None:
    """Give the command that a wrapper starts, or None if this is no wrapper."""
    if is_python(words[0]):
        return _module(words)
    name = words[0] if words[0] in _WRAPPERS else " ".join(words[:2])
    if name not in _WRAPPERS:
        return None
    valued, skipped = _WRAPPERS[name]
    given = arguments_of(words[name.count(" ") + 1 :], valued, leading=True)
    rest = given.operands[skipped:]
    count = next((at for at, word in enumerate(rest) if "=" not in word), len(rest))
    if count == len(rest) or (name == "command" and given.has("-v -V")):
        return None
    variables = [word.partition("=")[0] for word in rest[:count]]
    return Inner(rest[count:], variables, given.value(_MOVES.get(name, "")), given.value("-I"))


def with_subcommand_first(words: list[str]) -> tuple[list[str], str | None]:
    """Drop the options before a known program's subcommand, and give the folder that they name."""
    if words[0] not in _BEFORE_SUBCOMMAND:
        return words, None
    given = arguments_of(words[1:], _BEFORE_SUBCOMMAND[words[0]], leading=True)
    return [words[0], *given.operands] if given.operands else words, given.value(_MOVES.get(words[0], ""))


def script_of(words: list[str], stdin: str | None) -> tuple[str | None, list[str]]:
    """Give the shell text that a command runs, and the arguments of that text."""
    if words[0] == "eval":
        return " ".join(words[1:]), []
    if words[0] == "trap":
        return words[1] if words[2:] and words[1][:1] != "-" else None, []
    if words[0] == "watch":
        return " ".join(arguments_of(words[1:], "-n --interval", leading=True).operands), []
    if words[0] not in SHELLS:
        return None, []
    given = arguments_of(words[1:], "-o -O --rcfile", leading=True)
    if given.has("-c"):
        return next(iter(given.operands), None), given.operands[2:]
    return stdin if not given.has("-n") and (given.has("-s") or given.operands in ([], ["-"])) else None, given.operands


def found_by(words: list[str], folder: str | None, stdin: str | None = None) -> Found | None:
    """Give the results of a command that may list paths, or pick among those that it is given."""
    guess: list[str] = [Unknown("{}")]
    if isinstance(stdin, Found) and words[0] in ("grep", "sort", "uniq", "head", "tail"):
        return Found(words, folder, stdin, guess)
    if words[0] == "find":
        count = next((at for at, word in enumerate(words) if at and word[:1] in "-(!"), len(words))
        guess = [Unknown(os.path.join(start, "*")) for start in words[1:count] or ["."]]
    elif words[0] not in ("grep", "rg", "ls") and words[:2] not in (["git", "grep"], ["git", "ls-files"]):
        return None
    return Found(words, folder, None, guess)


def actions_of(words: list[str], folder: str | None) -> Iterator[tuple[Inner, list[str]]]:
    """Give each command that `find` starts, and the paths that it is started for."""
    for at, word in enumerate(words if words[0] == "find" else ()):
        if word in ("-exec", "-execdir", "-ok", "-delete"):
            command = (
                ["rm", "{}"] if word == "-delete" else takewhile(lambda each: each not in (";", "+"), words[at + 1 :])
            )
            found = found_by([*(each for each in words[:at] if each != "-print"), "-print0"], folder)
            yield Inner(list(command), [], None, "{}"), [found or Unknown("{}")]


def filled(inner: Inner, values: list[str]) -> list[str]:
    """Give the command's words with these paths. A shell's text gets a variable, which holds them."""
    if (placeholder := inner.placeholder) is None:
        return inner.words + values
    within = f"${{{GIVEN}[@]}}" if inner.words and program_of(inner.words[0]) in SHELLS else placeholder

    def fill(word: str) -> list[str]:
        if word == placeholder:
            return values
        return [Unknown(word.replace(placeholder, within)) if placeholder in word else word]

    return [each for word in inner.words for each in fill(word)]


def is_python(program: str) -> bool:
    return program.rstrip("0123456789.") in ("py", "python", "pypy")


def _module(words: list[str]) -> Inner | None:
    for at, word in enumerate(words[1:], 1):
        if found := re.fullmatch(r"-[bBdEiIOPqsSuv]*m(.*)", word):
            rest = [found[1], *words[at + 1 :]] if found[1] else words[at + 1 :]
            return Inner(rest, []) if rest else None
        if word == "-c" or (word[:1] != "-" and words[at - 1] not in ("-W", "-X")):
            break
    return None
