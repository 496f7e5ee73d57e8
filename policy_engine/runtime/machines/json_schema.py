"""A type as a JSON Schema, for a harness that hands a payload's shape to a model."""

import json
from typing import Any

from ...model.times import DURATION_PATTERN
from ...model.types import Type

_NAMES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "null": "null"}


def json_schema(type: Type) -> dict[str, Any]:
    match type.kind:
        case "optional":
            return {"anyOf": [json_schema(type.item), {"type": "null"}]}
        case "choice":
            return {"type": "string", "enum": list(type.choices)}
        case "time":
            return {"type": "string", "format": "date-time"}
        case "duration":
            return {"type": "string", "pattern": f"^{DURATION_PATTERN}$"}
        case "list":
            return {"type": "array", "items": json_schema(type.item)}
        case "map":
            return {"type": "object", "additionalProperties": json_schema(type.item)}
        case "record" if type.variants:
            return {"anyOf": [_variant_schema(each, type) for each in type.variants]}
        case "record":
            properties = {
                field.name: json_schema(field.type) | ({"default": json.loads(field.default)} if field.default else {})
                for field in type.fields
            }
            required = [field.name for field in type.fields if field.required]
            return {
                "type": "object",
                "properties": properties,
                "required": required,
                "additionalProperties": not type.closed,
            }
    return {"type": _NAMES[type.kind]} if type.kind in _NAMES else {}


def _variant_schema(variant: Type, union: Type) -> dict[str, Any]:
    schema = json_schema(variant)
    if not variant.literals(union.tag):
        named = [label for each in union.variants for label in each.literals(union.tag)]
        schema["properties"][union.tag]["not"] = {"enum": named}
    return schema
