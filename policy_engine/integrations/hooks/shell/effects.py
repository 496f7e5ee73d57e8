"""The files that well-known programs change, from their words."""

import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .options import Arguments, arguments_of, like
from .words import Found, Scope, Unknown
from .wrappers import is_python


class Effect(NamedTuple):
    written: Sequence[str] = ()
    removed: Sequence[str] = ()
    restored: Sequence[str] = ()
    is_unnamed: bool = False  # it changes files that its words do not name
    is_move: bool = False  # it only takes the work tree to other commits


class Call(NamedTuple):
    words: list[str]
    stdin: str | None
    scope: Scope

    def arguments(self, valued: str = "") -> Arguments:
        return arguments_of(self.words[1:], valued)


# Commands that rewrite a project's sources or its manifest, unless they are told only to look.
_REWRITERS = {
    **dict.fromkeys(("black", "isort", "rustfmt", "gofumpt"), ""),
    "ruff": "format",
    "cargo": "fmt fix add remove update",
    "go": "fmt get generate fix",
    "terraform": "fmt",
    "dotnet": "format",
    "deno": "fmt",
    "uv": "add remove lock",
    "poetry": "add remove lock",
    "npm": "uninstall update",
    "pnpm": "add remove update",
    "yarn": "add remove upgrade",
    "policy-engine": "fmt init",
}
_ONLY_LOOKS = ("--check", "-check", "--check-only", "--diff", "-diff", "--dry-run", "--help", "--version")
_REWRITING_FLAGS = {"--fix", "--write", "--in-place", "--autocorrect", "--updateSnapshot", "--snapshot-update"}
_SHORT_REWRITING_FLAGS = {"gofmt": "-w", "goimports": "-w", "prettier": "-w", "clang-format": "-i", "autopep8": "-i"}
_PRINTING = r"-[Eepr]*(?:i.*|-in-place)?"
_SUBSTITUTION = r"s([/|#])((?:(?!\1)[\w ,:=/.-]|\\[.b])+)\1(?:(?!\1)[^\n])*\1g?"
_BACKUP_SUFFIXES = ("", ".bak", ".orig", ".old", ".backup", ".tmp")
_GIT_REWRITERS = ("am", "merge", "cherry-pick", "revert")
# In a script that is given on the command line. The group is the file, where that is a literal.
_SCRIPT_WRITES = (
    r"""\bopen\(\s*(?:['"]([^'"\n]+)['"]|[^,\n]{1,200})\s*,\s*(?:mode\s*=\s*)?['"](?:[wax]|r\+)[bt+]*['"]"""
    r"""|(?:\bPath\(['"]([^'"\n]+)['"]\))?\.(?:write_text|write_bytes|unlink)\("""
    r"""|\b(?:(?:write|append)File(?:Sync)?|(?:rm|unlink)Sync|os\.remove|rmtree)\((?:['"]([^'"\n]+)['"]\s*[,)])?"""
    r"""|\b(?:shutil\.(?:copy\w*|move)|os\.(?:rename|replace)|File\.write)\("""
)
_SCRIPT_NAMES = (
    r"""\b(?P<set>\w++)\s*+[+/]?=(?!=)"""
    r"""(?=\s*+(?:(?:pathlib\.)?Path\()?(?P<literal>['"][^'"\n]{1,512}+['"])\)?[ \t]*+(?:[;\n#]|$)|)"""
    r"""|\b(?:for|as|const|let)[ (]++(?P<bound>\w++)(?=\s*+[:,]|\s++(?:in|of)\b)"""
    r"""|(?<=\()(?P<argument>\w++)(?=\s*+[,)])|(?<![\w.])(?P<owner>\w++)(?=\.(?:write_|unlink))"""
)


def effect_of(call: Call) -> Effect:
    words = call.words
    if known := _PROGRAMS.get("python" if is_python(words[0]) else words[0]):
        return known(call)
    if words[0] in ("echo", "printf", "grep", "rg", "cat") or any(flag in words for flag in _ONLY_LOOKS):
        return Effect()
    subcommands = _REWRITERS.get(words[0])
    is_rewriter = subcommands == "" or "".join(words[1:2]) in (subcommands or "").split()
    has_flag = not _REWRITING_FLAGS.isdisjoint(words) or _SHORT_REWRITING_FLAGS.get(words[0]) in words
    adds_package = words[:2] in (["npm", "install"], ["npm", "i"]) and len(call.arguments().operands) > 1
    adds_package &= "-g" not in words and "--global" not in words
    is_rewriter |= words[:3] == ["go", "mod", "tidy"]
    return Effect(is_unnamed=is_rewriter or has_flag or adds_package, is_move=words[:3] == ["gh", "pr", "checkout"])


def _remove(call: Call) -> Effect:
    return Effect(removed=call.arguments().operands)


def _writes_operands(valued: str = "") -> Callable[[Call], Effect]:
    return lambda call: Effect(call.arguments(valued).operands)


def _writes_option(names: str, valued: str = "") -> Callable[[Call], Effect]:
    return lambda call: Effect([path] if (path := call.arguments(f"{names} {valued}").value(names)) else [])


def _copy(call: Call) -> Effect:
    is_rsync = call.words[0] == "rsync"
    given = call.arguments("-e -f --exclude --include" if is_rsync else "-t -S -m -o -g --target-directory")
    sources, folder = given.operands, None if is_rsync else given.value("-t --target-directory")
    if call.words[0] == "install" and given.has("-d"):
        return Effect()
    if folder is None and len(sources) < 2:
        folder = "."
    elif folder is None:
        *sources, last = sources
        if is_rsync and (":" in last or given.has("-n --dry-run")):
            return Effect()
        is_folder = len(sources) > 1 or last.endswith("/") or (call.scope.is_folder(last) and not given.has("-T"))
        folder = last if is_folder else None
    written = []
    for source in sources:
        name = "" if is_rsync and source.endswith("/") else os.path.basename(source.rstrip("/"))
        target = last if folder is None else like(folder, like(source, os.path.join(folder, name)))
        written += [target] if call.words[0] == "ln" else _copies(source, target, call.scope)
    return Effect(written, sources if call.words[0] == "mv" else ())


def _copies(source: str, target: str, scope: Scope) -> list[str]:
    """A folder's copy is named by its entries, with `*` for what lies deeper."""
    try:
        entries = [each for each in os.scandir(scope.place(source) or "") if each.name != ".git"]
    except OSError:
        return [target]
    return [like(target, os.path.join(target, each.name + "/*" * each.is_dir())) for each in entries]


def _change_mode(call: Call) -> Effect:
    # A mode such as `-x` looks like an option.
    words = [word for word in call.words[1:] if word not in ("-R", "-v", "-f", "--") and word[:2] != "--"]
    return _within(words[1:], call.scope)


def _within(paths: list[str], scope: Scope) -> Effect:
    """Something in each of these files or folders changes."""
    return Effect([Unknown(os.path.join(path, "*")) if scope.is_folder(path) else path for path in paths])


def _edit_in_place(call: Call) -> Effect:
    """`sed`, `perl` and `ruby`. What follows `-i` in the same word is a suffix for backups."""
    program, *words = call.words
    flags = [word for word in words if word and word[0] == "-"]
    in_place = [flag for flag in flags if flag[1:].lstrip("aclnprsuwzE0123456789").startswith(("i", "-in-place"))]
    if not in_place:
        return _script(call) if program != "sed" else Effect()
    for flag in in_place:
        at = words.index(flag)
        # On macOS the suffix is a word of its own.
        del words[at : at + 1 + (flag == "-i" and "".join(words[at + 1 : at + 2]) in _BACKUP_SUFFIXES)]
    scripts = "-e -f --expression --file" if program == "sed" else "-e -E"
    given = arguments_of(words, scripts)
    script, *files = [given.value(scripts) or ""] * given.has(scripts) + given.operands or [""]
    # One plain substitution changes only the files that hold its text, however many a search hands it.
    is_found = len(files) == 1 and isinstance(files[0], Found) and sum(flag[-1] == "e" for flag in flags) < 2
    is_plain = is_found and type(script) is str and all(re.fullmatch(_PRINTING, flag) for flag in flags)
    if is_plain and (plain := re.fullmatch(_SUBSTITUTION, script)):
        return Effect([Found(["grep", "-ls", "-e", plain[2], "--", *files], call.scope.folder, None, files)])
    return Effect(files)


def _awk(call: Call) -> Effect:
    given = call.arguments("-i -f -F -v")
    return Effect(given.operands[0 if given.has("-f") else 1 :] if given.value("-i") == "inplace" else ())


def _script(call: Call) -> Effect:
    given = arguments_of(call.words[1:], "-c -e -p --eval -W -X", leading=True)
    text = given.value("-c -e -p --eval") or (call.stdin if given.operands[:1] in ([], ["-"]) else None) or ""
    if not any(hint in text for hint in ("open(", "write", "File", "unlink", "rm", "os.", "shutil.")):
        return Effect()
    # A script that writes a script holds such calls as text.
    code = re.sub(r"(?s)('''|\"\"\").*?\1", "''", text)
    paths = ["".join(groups) for groups in re.findall(_SCRIPT_WRITES, _with_names_filled(code))]
    return Effect([] if "chdir" in code else [path for path in paths if path], is_unnamed=not all(paths))


def _with_names_filled(code: str) -> str:
    """Agents write `p = "a.py"`, and then `open(p, "w")`. A name stands for the literal that it was last given."""
    values: dict[str, str | None] = {}

    def fill(found: re.Match[str]) -> str:
        if name := found["set"] or found["bound"]:
            values[name] = found["literal"]
        elif literal := values.get(found["argument"] or found["owner"]):
            return literal if found["argument"] else f"Path({literal})"
        return found[0]

    return re.sub(_SCRIPT_NAMES, fill, code)


def _compress(call: Call) -> Effect:
    given = call.arguments("-S")
    return Effect(() if given.has("-c -k -l -t --stdout --keep --list --test") else given.operands)


def _curl(call: Call) -> Effect:
    given = call.arguments("-o --output -H -d -X -u -w -A -F")
    named = [like(url, os.path.basename(url)) for url in given.operands[-1:] if given.has("-O --remote-name")]
    return Effect([path] if (path := given.value("-o --output")) else named)


def _patch(call: Call) -> Effect:
    if any(flag in call.words for flag in ("--dry-run", "--check", "--stat", "--cached")):
        return Effect()
    paths = re.findall(r"(?m)^--- (?:a/)?([^\t\n]+).*\n\+\+\+ (?:b/)?([^\t\n]+)", call.stdin or "")
    return Effect([old if new == "/dev/null" else new for old, new in paths], is_unnamed=not paths)


def _unpack(call: Call) -> Effect:
    words = call.words
    if words[0] == "tar" and words[1:] and words[1][:1] != "-":
        words = ["tar", "-" + words[1], *words[2:]]
    given = arguments_of(words[1:], "-C -f --directory --file" if words[0] == "tar" else "-d")
    if given.has("-c --create") and words[0] == "tar":
        return Effect([given.value("-f --file") or "-"])
    if given.has("-l -t -p -O --list" if words[0] == "unzip" else "-t -O --list"):
        return Effect()
    return Effect([Unknown(os.path.join(given.value("-C -d --directory") or ".", "*"))])


def _git(call: Call) -> Effect:
    subcommand, inner = "".join(call.words[1:2]), call._replace(words=call.words[1:])
    given = inner.arguments("-s -b -B -c -C -e -m --source --message --exclude --orphan")
    if subcommand == "mv":
        return _copy(inner)
    if subcommand == "apply":
        return _patch(inner)
    if subcommand in ("rm", "clean") and given.has("-n --dry-run"):
        return Effect()
    if subcommand == "rm":
        return Effect(restored=given.operands) if given.has("--cached") else Effect(removed=given.operands)
    if subcommand == "restore":
        is_index_only = given.has("-S --staged") and not given.has("-W --worktree")
        return Effect(restored=() if is_index_only else given.operands)
    if subcommand == "clean":
        return Effect(restored=given.operands or ["."])
    if subcommand == "checkout" and "--" in call.words:
        return Effect(restored=call.words[call.words.index("--") + 1 :])
    if subcommand in ("checkout", "switch"):
        paths = [each for each in given.operands if os.path.lexists(call.scope.place(each) or "")]
        is_restoring = subcommand == "checkout" and paths and not given.has("-b -B")
        if is_restoring:
            return Effect(restored=paths)
        return Effect(is_unnamed=given.has("-f --force --discard-changes"), is_move=bool(given.operands))
    if subcommand in ("pull", "rebase") or (subcommand == "merge" and given.has("--ff-only")):
        return Effect(is_move=True)
    if subcommand in ("diff", "log", "show"):
        return _writes_option("--output")(inner)
    if subcommand == "stash":
        action = "".join(given.operands[:1])
        paths = given.operands[action == "push" :] if action == "push" or "--" in call.words else []
        return Effect(restored=paths, is_unnamed=action not in ("list", "show", "drop", "clear"))
    return Effect(is_unnamed=subcommand in _GIT_REWRITERS or (subcommand == "reset" and given.has("--hard --keep")))


def _powershell(call: Call) -> Effect:
    given = call.arguments("-Path -LiteralPath -FilePath -Value -Encoding -ItemType")
    paths = [path] if (path := given.value("-Path -LiteralPath -FilePath")) else given.operands[:1]
    return Effect(removed=paths) if call.words[0] == "Remove-Item" else Effect(paths)


_PROGRAMS: dict[str, Callable[[Call], Effect]] = {
    **dict.fromkeys(("rm", "unlink", "trash", "rimraf"), _remove),
    **dict.fromkeys(("cp", "mv", "ln", "install", "rsync"), _copy),
    **dict.fromkeys(("tee", "sponge", "ed", "dos2unix", "unix2dos"), _writes_operands()),
    **dict.fromkeys(("vi", "vim", "nvim", "ex", "nano"), _writes_operands("-c -S -u -i --cmd")),
    **dict.fromkeys(("gzip", "gunzip", "bzip2", "xz"), _compress),
    **dict.fromkeys(("sed", "perl", "ruby"), _edit_in_place),
    **dict.fromkeys(("awk", "gawk"), _awk),
    **dict.fromkeys(("python", "node"), _script),
    **dict.fromkeys(("tar", "unzip"), _unpack),
    **dict.fromkeys(("Remove-Item", "Set-Content", "Add-Content", "Out-File"), _powershell),
    "touch": _writes_operands("-d -t -r --date --reference"),
    "truncate": _writes_operands("-s -r --size --reference"),
    "shred": _writes_operands("-n -s"),
    "sort": _writes_option("-o --output", "-k -t"),
    "curl": _curl,
    "wget": _writes_option("-O --output-document"),
    "dd": lambda call: Effect([like(word, word[3:]) for word in call.words if word.startswith("of=")]),
    "yq": lambda call: Effect(given.operands[-1:] if (given := call.arguments()).has("-i --inplace") else ()),
    "chmod": _change_mode,
    "patch": _patch,
    "git": _git,
}
