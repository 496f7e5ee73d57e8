"""Commands that are ready to paste: each is about the same project, policy and params as the call that gave it."""

import json
import os
import shlex
from typing import Any

from ...ledger.signing.trust import Trust
from ...model.masking import masked_value
from ...model.types import Type
from ...model.values import plain
from ...system.installation import MAIN_POLICIES, PACK
from ..program import Program, Setting

_SAMPLES = {"int": 0, "float": 0, "bool": True, "null": None, "duration": "1h", "time": "2030-01-01T00:00:00Z"}
KEY, BLANK = "KEY_FILE", "..."


class Commands:
    def __init__(self, program: Program, setting: Setting, trust: Trust) -> None:
        self._trust = trust
        self._options = _options(program, setting)

    def spelt(self, *words: str) -> str:
        return shlex.join(["policy-engine", *words, *self._options])

    def as_role(self, role: str | None, *, must_sign: bool = False) -> list[str]:
        """A role that has a signer needs its key. Any other is taken on its word."""
        if role is None:
            return []
        return ["--key", KEY] if must_sign or self._trust.has_signer(role) else ["--actor", role]

    def approval(self, file: str | None) -> str:
        can_sign = any(self._trust.roles_for(each.key, "approval") for each in self._trust.signers)
        return self.spelt("approve", *option("--file", file), *option("--key", KEY if can_sign else None))


def option(flag: str, value: str | None) -> list[str]:
    return [] if value is None else [f"{flag}={value}"] if value.startswith("-") else [flag, value]


def sample_of(type: Type) -> Any:
    """Give a value of a type, with `...` wherever text is to be filled in."""
    match type.kind:
        case "record":
            return {field.name: sample_of(field.type) for field in type.fields if field.required}
        case "list":
            return [sample_of(type.item)]
        case "map":
            return {}
        case "choice":
            return type.choices[0]
        case "optional":
            return sample_of(type.item)
    return _SAMPLES.get(type.kind, BLANK)


def has_blank(payload: Any) -> bool:
    """Say whether some text of a sample was not filled in."""
    parts = payload.values() if isinstance(payload, dict) else payload if isinstance(payload, list) else ()
    return payload == BLANK or any(map(has_blank, parts))


def _options(program: Program, setting: Setting) -> list[str]:
    recipe, root, here = program.recipe, os.path.realpath(setting.root), os.path.realpath(".")
    file = os.path.realpath(os.path.join(recipe.working_directory, recipe.name))
    usual = [os.path.realpath(os.path.join(root, ".policy", name)) for name in MAIN_POLICIES]
    policy = recipe.name if recipe.name.startswith(PACK) else None if recipe.text or file in usual else file
    words = [*option("--root", None if root == here else root), *option("--policy", policy)]
    # An agent reads these commands, so a secret is left for whoever knows it to fill in.
    for name, value in masked_value(plain(dict(setting.params or {}))).items():
        words += ["--param", f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
    return words + option("--policy-ref", recipe.commit)
