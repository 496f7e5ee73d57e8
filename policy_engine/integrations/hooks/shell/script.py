"""Follows a script through its lists, branches, subshells and nested shells. Every branch is taken to run."""

import os
import re
from collections.abc import Sequence
from itertools import filterfalse
from typing import TYPE_CHECKING, Any

from .... import PolicyError
from .effects import Call, Effect, effect_of
from .options import like
from .words import MOST_EXPANSIONS, Found, Scope, Unknown, expanded, text_of
from .wrappers import GIVEN, actions_of, filled, found_by, inner_command, program_of, script_of, with_subcommand_first

if TYPE_CHECKING:
    from tree_sitter import Node

MOST_NESTED_SHELLS = 16
_MOST_VALUE_CHARACTERS = 65_536
_SUBSHELLS = ("subshell", "command_substitution", "process_substitution")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_WORDS = ("word", "number", "string", "raw_string", "concatenation", "command_name", "simple_expansion")
_READ = r"(?:IFS=\S* +)?read(?: +-r| +-d +\S+)* +(\w+)"
_PLAIN = r"[\w./,:@%+ -]*"
_PICKS = r"\b(?:if|case|test|grep)\b|\[ "
# What a command gives the next in a pipeline, where its words show that.
Output = str | None


class Script:
    """The simple commands of a script, and the absolute paths that they change."""

    def __init__(self, text: str, folder: str, root: str, patched: Sequence[str] = ()) -> None:
        """`patched` are the files of a patch in Codex's format, which the text holds."""
        self.commands: list[dict[str, Any]] = []
        self.written: list[str] = []
        self.removed: list[str] = []
        self.restored: list[str] = []
        self.writes_unnamed = self.moves = False
        self.texts: list[str] = []  # what is written, where the script spells it out
        self._patched, self._source, self._depth, self._rounds = patched, b"", 0, 0
        self._root = root
        self._functions: dict[str, list[tuple[Node, bytes]]] = {}
        self._called: set[str] = set()
        self._callers: list[str] = []
        known = {name: [value] for name in ("HOME", "TMPDIR", "CLAUDE_PROJECT_DIR") if (value := os.environ.get(name))}
        unknown: list[str] = [Unknown("$@")]
        self._script(text, scope := Scope(folder, {"TMPDIR": ["/tmp"], "@": unknown} | known, set()))
        # A shell that stays open may call these later.
        for name in [name for name in self._functions if name not in self._called]:
            self._call(name, unknown, scope.inside(folder), None)
        if not self.commands:
            self._add([":"], (), ())  # Rules tell a shell call, even `> log` alone, by its having a command.

    def _script(self, text: str, scope: Scope) -> None:
        if self._depth > MOST_NESTED_SHELLS:
            raise PolicyError.wrong_call("bad-event", f"the command nests more than {MOST_NESTED_SHELLS} shells")
        outer, self._depth = self._source, self._depth + 1
        if re.fullmatch(_PLAIN, text):
            self._run(text.split(), scope, None)
        else:
            from .syntax import parsed

            tree, self._source = parsed(text)
            self._visit(tree, scope)
        self._source, self._depth = outer, self._depth - 1

    def _visit(self, node: "Node", scope: Scope, stdin: Output = None, redirects: "Sequence[Node]" = ()) -> Output:
        kind, children = node.type, node.named_children
        if kind == "command" or (kind == "redirected_statement" and children[0].type in _REDIRECTS):
            return self._command([*children, *redirects], scope, stdin)
        if kind == "redirected_statement":
            return self._visit(children[0], scope, stdin, [*children[1:], *redirects])
        # The grammar hangs the redirections of the last command on the whole list or pipeline.
        if kind in ("list", "negated_command"):
            *earlier, last = _flattened(node)
            for child in earlier:
                self._visit(child, scope)
            return self._visit(last, scope, stdin, redirects)
        if kind == "pipeline":
            for child in children:
                stdin = self._visit(child, scope.copy(), stdin, redirects if child is children[-1] else ())
            return stdin
        if kind == "function_definition":
            self._functions.setdefault(text_of(children[0], self._source), []).append((node, self._source))
            return None
        if redirects:
            stdin = self._command(redirects, scope, stdin)
        if kind == "for_statement":
            return self._loop(node, scope)
        if kind == "while_statement" and stdin and (read := re.fullmatch(_READ, text_of(children[0], self._source))):
            lines: list[str] = [stdin] if isinstance(stdin, Unknown) else stdin.splitlines()
            return self._repeat(children[-1], read[1], lines, scope)
        if kind == "ERROR":
            self._command([each for each in children if each.type in _WORDS], scope, None)
        inner, output = scope.copy() if kind in _SUBSHELLS else scope, None
        for child in children:
            if child.named_child_count and not (kind == "ERROR" and child.type in _WORDS):
                output = self._visit(child, inner, stdin if child is children[0] else None)
        if kind.endswith("_substitution"):
            # Kept under its own text, for when the word is expanded.
            text = text_of(node, self._source).strip()
            scope.variables[text] = [output if isinstance(output, Found) else Unknown(text)]
        elif kind == "variable_assignment":
            self._assign(node, scope)
        elif kind == "declaration_command":
            names = [text_of(each, self._source).partition("=")[0] for each in children]
            self._add([node.children[0].type], (), names)
        return output if len(children) == 1 else None

    def _loop(self, node: "Node", scope: Scope) -> Output:
        variable, *given, body = node.named_children
        for each in given:
            self._visit(each, scope)
        values = [word for each in given for word in expanded([each], self._source, scope)]
        values = values if given else scope.variables["@"]
        return self._repeat(body, text_of(variable, self._source), values, scope)

    def _repeat(self, body: "Node", name: str, values: list[str], scope: Scope) -> Output:
        if Found not in map(type, values):
            values = list(dict.fromkeys(values))
        # A wide search is then narrowed by a test that cannot be followed.
        elif re.search(_PICKS, text_of(body, self._source)):
            values = [each for value in values for each in (value.guess if isinstance(value, Found) else [value])]
        self._rounds += len(values)
        for value in values if values and self._rounds <= MOST_EXPANSIONS else [Unknown(f"${name}")]:
            scope.variables[name] = [value]
            self._visit(body, scope)
        return None

    def _call(self, name: str, arguments: list[str], scope: Scope, stdin: Output) -> None:
        """Follow each function that has this name. One that calls itself is followed once."""
        self._rounds += 1
        if name in self._callers or (name in self._called and self._rounds > MOST_EXPANSIONS):
            self.writes_unnamed |= self._rounds > MOST_EXPANSIONS
            return
        outer = self._source, scope.variables["@"]
        self._called.add(name)
        self._callers.append(name)
        for definition, source in list(self._functions[name]):
            self._source, scope.variables["@"] = source, arguments
            _, body, *redirects = (each for each in definition.named_children if each.type != "comment")
            self._visit(body, scope, stdin, redirects)
        self._source, scope.variables["@"] = outer
        self._callers.pop()

    def _assign(self, node: "Node", scope: Scope) -> None:
        name, given = text_of(node.named_children[0], self._source), node.children_by_field_name("value")
        if given and given[0].type == "array":
            values = [word for each in given[0].named_children for word in expanded([each], self._source, scope)]
        else:
            values = expanded(given, self._source, scope, splits=False)
        is_known = node.children[1].type == "=" and sum(map(len, values)) <= _MOST_VALUE_CHARACTERS
        scope.variables[name] = values if is_known else [Unknown(f"${name}")]

    def _command(self, parts: "Sequence[Node]", scope: Scope, stdin: Output) -> Output:
        nodes: list[Node] = []
        variables, targets, following = [], [], []
        pending = list(reversed(parts))
        while pending:
            part = pending.pop()
            if (kind := part.type) == "word":
                nodes.append(part)
                continue
            if kind == "heredoc_redirect":
                pending += reversed(part.named_children)
                continue
            if kind in ("pipeline", "list", "command", "redirected_statement", "subshell", "compound_statement"):
                following.append(part)  # the rest of a line that opens a here-document
                continue
            if any(mark in text_of(part, self._source) for mark in "(`"):
                self._visit(part, scope.copy() if kind == "variable_assignment" else scope)
            if kind == "variable_assignment":
                variables.append(text_of(part.named_children[0], self._source))
            elif kind == "heredoc_body":
                stdin = text_of(part, self._source)
            elif kind == "herestring_redirect":
                stdin = _joined(expanded(part.named_children[-1:], self._source, scope, splits=False))
            elif kind == "file_redirect":
                # The grammar takes the arguments after a redirection for more of its targets.
                target, *more = part.children_by_field_name("destination") or [part]
                nodes += more
                targets += self._redirected(part, target, scope)
                if (text := text_of(target, self._source)).startswith("<("):
                    stdin = scope.value(text)
            elif kind not in ("heredoc_start", "heredoc_end", "file_descriptor", "comment", "ERROR"):
                nodes.append(part)
        self._record(Effect(targets), scope)
        output = stdin
        for words in self._lines(nodes, scope) if nodes else ():
            output = self._run(words, scope, stdin, (), variables)
        if nodes and output is not None and not isinstance(output, Found) and scope.places(targets):
            self.texts.append(output)
        for part in following:
            output = self._visit(part, scope, output if part.type == "pipeline" else None)
        return output

    def _lines(self, nodes: "list[Node]", scope: Scope) -> list[list[str]]:
        from .syntax import lines_of

        def words_of(part: "list[Node] | str") -> list[str]:
            return part.split() if isinstance(part, str) else expanded(part, self._source, scope)

        return [[word for part in line for word in words_of(part)] for line in lines_of(nodes, self._source)]

    def _redirected(self, redirect: "Node", target: "Node", scope: Scope) -> list[str]:
        operator = "".join(each.type for each in redirect.children if not each.is_named)
        is_descriptor = operator.endswith("&") and target.type == "number"
        if ">" not in operator or is_descriptor or target.type in ("process_substitution", "file_redirect"):
            return []
        return expanded([target], self._source, scope)

    def _run(
        self, words: list[str], scope: Scope, stdin: Output, wrappers: Sequence[str] = (), variables: Sequence[str] = ()
    ) -> Output:
        if not words:
            return None
        if words[0] in self._functions:
            self._call(words[0], words[1:], scope, stdin)
        words = [program_of(words[0]), *words[1:]]
        if inner := inner_command(words):
            scope = scope.inside(inner.folder) if inner.folder else scope
            if words[0] == "xargs":
                given: list[str] = [stdin] if isinstance(stdin, Unknown) else (stdin or "").split() or [Unknown("{}")]
                scope.variables[GIVEN], inner, stdin = given, inner._replace(words=filled(inner, given)), None
            return self._run(inner.words, scope, stdin, [*wrappers, words[0]], [*variables, *inner.variables])
        words, folder = with_subcommand_first(words)
        self._add(words, wrappers, variables)
        script, arguments = script_of(words, stdin)
        if script is not None:
            shell = scope if words[0] == "eval" else scope.copy()
            shell.variables |= {"@": arguments} if arguments else {}
            self._script(script, shell)
        for action, given in actions_of(words, scope.folder):
            scope.variables[GIVEN] = given
            self._run(filled(action, given), scope.copy(), None, [*wrappers, "find"], variables)
        if words[:2] == ["policy-engine", "record"] and "--" in words:
            self._run(words[words.index("--") + 1 :], scope.copy(), None, [*wrappers, words[0]], variables)
        if words[0] in ("cd", "pushd", "popd"):
            _change_folder(words, scope)
        elif words[:2] == ["set", "--"] or words == ["shift"]:
            given = scope.variables["@"]
            is_many = len(given) == 1 and isinstance(given[0], Unknown)
            scope.variables["@"] = words[2:] if words[0] == "set" else given[not is_many :]
        elif words[0] in ("mapfile", "readarray") and isinstance(stdin, Found):
            scope.variables[words[-1]] = [stdin]
        elif words[0] == "mkdir":
            scope.made.update(os.path.normpath(place) for word in words[1:] if (place := scope.place(word)))
        elif words[0] in ("apply_patch", "applypatch"):
            self._record(Effect(self._patched), scope)
        else:
            scope = scope.inside(folder) if folder else scope
            self._record(effect_of(Call(words, stdin, scope)), scope)
        if words[0] in ("tee", "sponge") and stdin is not None and not isinstance(stdin, Found):
            self.texts.append(stdin)
        return _output(words, stdin, scope)

    def _add(self, words: list[str], wrappers: Sequence[str], variables: Sequence[str]) -> None:
        command = {"program": words[0], "words": list(map(str, words))}
        self.commands.append(command | {"wrappers": list(wrappers), "variables": list(variables)})

    def _record(self, effect: Effect, scope: Scope) -> None:
        self.writes_unnamed |= effect.is_unnamed
        self.moves |= effect.is_move
        for paths, known in zip(effect[:3], (self.written, self.removed, self.restored), strict=True):
            if "{}" in paths:
                from .searches import with_results

                paths = list(with_results(paths, self._root))
            places = scope.places(paths)
            known += filter(None, places)
            self.writes_unnamed |= not all(places)
            # A new file that is removed again, as in `jq ... > t && mv t a.json`, counts as removed only.
            if known is self.removed and places and self.written:
                passing = set(filterfalse(os.path.lexists, set(self.written).intersection(places)))
                self.written[:] = (place for place in self.written if place not in passing)


def _flattened(node: "Node") -> "list[Node]":
    """A list leans to the left, one level for each command."""
    members: list[Node] = []
    while True:
        first, *rest = (each for each in node.named_children if each.type != "comment")
        members += reversed(rest)
        if first.type != "list":
            return [first, *reversed(members)]
        node = first


def _change_folder(words: list[str], scope: Scope) -> None:
    """`cd -` and `popd` go back by one step."""
    operands = [word for word in words[1:] if word == "-" or word[:1] != "-"]
    wanted = "OLDPWD" if words[0] == "popd" or operands == ["-"] else None if operands else "HOME"
    target = (scope.value(wanted) or Unknown(f"${wanted}")) if wanted else operands[0]
    scope.variables["OLDPWD"] = [scope.folder or Unknown("$OLDPWD")]
    scope.folder = scope.inside(target).folder


def _output(words: list[str], stdin: Output, scope: Scope) -> Output:
    if words[0] == "echo":
        return _joined([word for word in words[1:] if word not in ("-n", "-e")])
    if words[0] == "printf" and len(words) > 1:
        text = _joined(words[1 + ("%" in words[1]) :], "\n")
        return text if isinstance(text, Found) else like(text, text.replace("\\n", "\n"))
    return stdin if words in (["cat"], ["cat", "-"]) or words[0] == "tee" else found_by(words, scope.folder, stdin)


def _joined(words: list[str], separator: str = " ") -> str:
    text = words[0] if len(words) == 1 else separator.join(words)
    return Unknown(text) if len(words) > 1 and any(isinstance(word, Unknown) for word in words) else text
