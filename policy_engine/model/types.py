"""The types of the language, as the compiler and the evaluator both see them."""

import json
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

# NamedTuple compiles an annotation in quotes, and a process's first `compile` takes 1.5 ms.
if TYPE_CHECKING:
    _Type: TypeAlias = "Type"
else:
    _Type = object


class Field(NamedTuple):
    name: str
    type: _Type
    default: str | None = None  # as JSON, so that types stay hashable

    @property
    def required(self) -> bool:
        return self.default is None and self.type.kind not in ("optional", "null")


class Type(NamedTuple):
    """`closed` says of a record that it has no other keys, and of a choice that it was declared, not inferred.

    A union is a record with `variants`, which the field `tag` tells apart. Its own fields are those that all have.
    """

    kind: str
    arguments: tuple["Type", ...] = ()
    fields: tuple[Field, ...] = ()
    choices: tuple[str, ...] = ()
    closed: bool = False
    name: str = ""
    variants: tuple["Type", ...] = ()
    tag: str = ""

    @property
    def item(self) -> "Type":
        """What a list, map, optional or lineage holds."""
        return self.arguments[0]

    @property
    def present(self) -> "Type":
        """The type once null is ruled out."""
        return self.item if self.kind == "optional" else self

    def field(self, name: str) -> Field | None:
        for field in self.fields:
            if field.name == name:
                return field
        return None

    def literals(self, name: str) -> tuple[str, ...]:
        """The texts of which the field must be one, if it is a choice that cannot be left out."""
        field = self.field(name)
        return field.type.choices if field and field.required else ()

    def variant_for(self, label: object) -> "Type | None":
        """The variant that lists this value of the tag, or else the one that takes all others."""
        named = (each for each in self.variants if label in each.literals(self.tag))
        return next(named, None) or next((each for each in self.variants if not each.literals(self.tag)), None)

    def __str__(self) -> str:
        if self.name:
            return self.name
        if self.kind == "optional":
            is_listed = self.item.kind == "choice" or self.item.variants
            return f"({self.item})?" if " | " in str(self.item) and is_listed else f"{self.item}?"
        if self.kind == "choice":
            return " | ".join(json.dumps(each, ensure_ascii=False) for each in self.choices) if self.closed else "str"
        if self.variants:
            return " | ".join(map(str, self.variants))
        if self.kind == "record":
            return "{" + ", ".join(f"{field.name}: {field.type}" for field in self.fields) + "}"
        return f"{self.kind}[{self.item}]" if self.arguments and self.item.kind != "never" else self.kind


STR, INT, FLOAT, BOOL, TIME, DURATION, ANY, NULL = SCALARS = tuple(
    Type(kind) for kind in ("str", "int", "float", "bool", "time", "duration", "any", "null")
)
# The type of an expression that was already reported as wrong. It fits anywhere, so that one mistake gives one error.
BROKEN = Type("broken")
MAX_TYPE_PARTS = 20_000


def list_of(item: Type) -> Type:
    return Type("list", (item,))


def map_of(item: Type) -> Type:
    return Type("map", (item,))


def optional(item: Type) -> Type:
    if item.kind == "never":
        return NULL
    return item if item.kind in ("optional", "null", "any", "broken") else Type("optional", (item,))


def is_too_large(type: Type) -> bool:
    """A record that holds another twice is twice its size, so a few lines could make a type too large to compile."""
    parts = [type]
    for part in parts:
        parts += (*part.arguments, *part.variants, *(field.type for field in part.fields))
        if len(parts) > MAX_TYPE_PARTS:
            return True
    return False
