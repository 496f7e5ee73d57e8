"""Tells a program's options from its operands, by the usual conventions."""

from typing import NamedTuple

from .words import Unknown


class Arguments(NamedTuple):
    options: dict[str, str]  # a flag's value is empty
    operands: list[str]

    def has(self, names: str) -> bool:
        return any(name in self.options for name in names.split())

    def value(self, names: str) -> str | None:
        return next((self.options[name] for name in names.split() if name in self.options), None)


def arguments_of(words: list[str], valued: str = "", *, leading: bool = False) -> Arguments:
    """`valued` names the options that take a value. With `leading`, options end at the first operand."""
    takes_value, options, operands = valued.split(), {}, []
    # Thousands of paths may follow the last option.
    count = len(words) - "\0".join(["", *words]).rpartition("\0-")[2].count("\0") + 1
    rest = iter(words[:count])
    for word in rest:
        if word[:1] != "-" or word == "-":
            operands.append(word)
            if leading:
                operands += rest
        elif word == "--":
            operands += rest
        elif word in takes_value:
            options[word] = next(rest, "")
        elif word[1] == "-" or word.partition("=")[0] in takes_value:
            name, _, value = word.partition("=")
            options[name] = like(word, value)
        else:
            for at, letter in enumerate(word[1:], 2):
                if f"-{letter}" in takes_value:
                    options[f"-{letter}"] = like(word, word[at:]) or next(rest, "")
                    break
                options[f"-{letter}"] = ""
    return Arguments(options, operands + words[count:])


def like(word: str, text: str) -> str:
    """What is made from an unknown word is unknown."""
    return Unknown(text) if isinstance(word, Unknown) else text
