"""The pipeline file's JSON Schema, with which an editor completes keys and marks mistakes."""

from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from airflow_provider_repl.pipeline.match import Match
from airflow_provider_repl.pipeline.model import Pipeline
from airflow_provider_repl.pipeline.table import Table
from airflow_provider_repl.pipeline.values import DURATION

SHIPPED = Path(__file__).with_name("pipeline.schema.json")

Schema = dict[str, Any]

_VARIABLE = {"type": "string", "pattern": r"\$\{\w+\}"}
_TEXT = {"type": ["string", "number", "boolean"]}  # the file's reader takes any scalar for text
_SCALARS: dict[object, Schema] = {
    NoneType: {"type": "null"},
    bool: {"anyOf": [{"type": "boolean"}, _VARIABLE]},
    int: {"anyOf": [{"type": "integer"}, {"type": "string", "pattern": r"^[\d_]+$"}, _VARIABLE]},
    timedelta: {"anyOf": [{"type": "string", "pattern": f"^{DURATION}$"}, {"const": 0}, _VARIABLE]},
}


def json_schema(descriptions: Mapping[str, str]) -> Schema:
    """Describe what a file may hold. pydantic's own describes the values once they are read.

    :param descriptions: by key, or by `section.key`
    """
    writer = _Writer(descriptions)
    about = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "A pipeline"}
    return about | writer.of_model(Pipeline, "pipeline") | {"definitions": writer.definitions}


class _Writer:
    def __init__(self, descriptions: Mapping[str, str]) -> None:
        self.descriptions = descriptions
        self.definitions: dict[str, Schema] = {}

    def of_model(self, model: type[BaseModel], section: str) -> Schema:
        properties, required = {}, []
        for name, field in model.model_fields.items():
            if name == "matches":  # which the file has under `tables`
                continue
            key = field.alias or name
            properties[key] = dict(self.of(field.annotation, key))
            if about := self.descriptions.get(f"{section}.{key}") or self.descriptions.get(key):
                properties[key]["description"] = about
            required += [key] if field.is_required() else []
        closed = {"type": "object", "additionalProperties": False}
        return closed | {"properties": properties, "required": required}

    def of(self, type_: Any, key: str) -> Schema:
        origin, arguments = get_origin(type_), get_args(type_)
        if origin is Annotated:
            return self.of(arguments[0], key)
        if origin in (Union, UnionType):
            return {"anyOf": [self.of(each, key) for each in arguments]}
        if origin is Literal:
            return {"anyOf": [{"enum": list(arguments)}, _VARIABLE]}
        if origin is dict:
            return {"type": "object", "additionalProperties": self.of(arguments[1], key)}
        if origin is tuple:
            item = self.of(arguments[0], key)
            item = {"anyOf": [_TEXT, item, self.of(Match, key)]} if arguments[0] is Table else item
            return {"anyOf": [{"type": "array", "items": item}, _TEXT]}
        if isinstance(type_, type) and issubclass(type_, BaseModel):
            self.definitions.setdefault(type_.__name__, self.of_model(type_, key))
            return {"allOf": [{"$ref": f"#/definitions/{type_.__name__}"}]}
        return _SCALARS.get(type_, _TEXT)
