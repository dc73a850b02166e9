"""Loading a pipeline file, and telling its author where each mistake is."""

import os
from pathlib import Path
from typing import get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from airflow_provider_repl.errors import PipelineError
from airflow_provider_repl.pipeline.document import Document, Location, Unreadable, read_document
from airflow_provider_repl.pipeline.model import Pipeline, is_match
from airflow_provider_repl.pipeline.names import suggest
from airflow_provider_repl.pipeline.settings import CutoverSettings
from airflow_provider_repl.pipeline.values import Mistake

MAX_BYTES = 256 * 1024
_MISTAKES_SHOWN = 20

_EXPECTED = {
    "string_type": "one piece of text",
    "tuple_type": "a list, such as [a, b]",
    "dict_type": "a mapping, such as {old: new}",
    "int_type": "a whole number",
    "int_parsing": "a whole number, such as 50000 or 50_000",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
}


def load_pipeline(path: str | os.PathLike[str]) -> Pipeline:
    """Read a pipeline file. Touches no database.

    :raises PipelineError: with one line for each mistake: file, line, key and remedy
    """
    try:
        document = read_document(_read_text(Path(path)))
    except OSError as error:
        raise PipelineError(f"{path}: Cannot read the pipeline file: {error.strerror}.") from None
    except Unreadable as error:
        raise PipelineError(_report(path, [(error.line, error.at, str(error))])) from None
    try:
        pipeline = Pipeline.model_validate(document.data, by_name=False)
    except ValidationError as error:
        raise PipelineError(_report(path, _mistakes(error.errors(), document))) from None
    if pipeline.cutover and pipeline.cutover.way_back:
        beside = str(Path(path).absolute().parent / pipeline.cutover.way_back)
        return pipeline.model_copy(update={"cutover": CutoverSettings(way_back=beside)})
    return pipeline


def load_way_back(pipeline: Pipeline) -> Pipeline | None:
    """Only a cutover reads that file, so it need not exist before."""
    path = pipeline.cutover and pipeline.cutover.way_back
    return load_pipeline(path) if path else None


def _read_text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise PipelineError(
            f"{path}: A pipeline file holds up to {MAX_BYTES // 1024} KiB. Split the pipeline."
        )
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Unreadable(line, "This is not UTF-8 text. Save the file as UTF-8.") from None


def _report(path: object, mistakes: list[tuple[int, Location, str]]) -> str:
    lines = []
    for line, at, message in mistakes[:_MISTAKES_SHOWN]:
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in at)
        lines.append(f"{path}:{line}: {key.removeprefix('.')}{': ' if key else ''}{message}")
    if len(mistakes) > _MISTAKES_SHOWN:
        lines.append(f"... and {len(mistakes) - _MISTAKES_SHOWN} more.")
    return "\n".join(lines)


def _mistakes(errors: list[ErrorDetails], document: Document) -> list[tuple[int, Location, str]]:
    found = []
    for error in errors:
        at = tuple(part for part in error["loc"] if part != "[key]")
        cause = error.get("ctx", {}).get("error")
        if isinstance(cause, Mistake):
            at += cause.at
        message = str(cause) if cause else _describe(error, document)
        at = _as_written(at, document)
        inherited = ("defaults", *at[2:])
        if at[2:] and at not in document.lines and inherited in document.lines:
            found.append((document.lines[inherited], at, f"{message} It comes from defaults."))
        else:
            written = (at[:length] for length in range(len(at), -1, -1))
            line = next((document.lines[part] for part in written if part in document.lines), 1)
            found.append((line, at, message))
    return sorted(found, key=lambda mistake: mistake[0])


def _as_written(at: Location, document: Document) -> Location:
    """The model keeps patterns apart from tables, and numbers each kind by itself."""
    entries = document.data.get("tables") if isinstance(document.data, dict) else None
    if at[:1] not in (("tables",), ("matches",)) or not at[1:] or not isinstance(entries, list):
        return at
    places = [n for n, entry in enumerate(entries) if is_match(entry) == (at[0] == "matches")]
    return ("tables", places[int(at[1])], *at[2:])


def _describe(error: ErrorDetails, document: Document) -> str:
    kind, at, value = error["type"], error["loc"], error["input"]
    if value is None and at and str(at[-1]).endswith(")"):
        return "Inside {...} a comma ends the value. Put the whole value in quotes."
    if kind == "extra_forbidden":
        named = (*_as_written(at, document)[:-1], "name") in document.lines
        return _unknown_key(str(at[-1]), value, _keys(at[:-1]), named=named)
    if kind == "too_long" or (kind == "missing" and isinstance(at[-1], int)):
        return "Expected two values, [low, high]."
    if kind == "missing":
        return "This key is required. Add it."
    if value is None and not at:
        return "The file is empty. `airflow-repl init` prints one to start from."
    if value is None:
        return "This has no value. Give it one, or remove it; to mean the word null, quote it."
    if kind == "model_type":
        return f"Expected a mapping, with keys such as {', '.join(_keys(at)[:3])}."
    if kind == "literal_error":
        choices = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return f"{value!r} is not a choice. {suggest(str(value), choices)}"
    if kind in _EXPECTED:
        return f"Expected {_EXPECTED[kind]}."
    return f"{error['msg'].replace('Input should be', 'Expected a value')}."


def _unknown_key(key: str, value: object, known: list[str], *, named: bool) -> str:
    """:param named: the mapping has a `name`, so this key is not meant as one"""
    if ":" in key:
        return "Unknown key. Put a space after the colon."
    if key == "name" and "match" in known:
        return "An entry has either a name or a pattern. Remove one."
    if key == "except" and named:
        return "This goes with `match`, in place of `name`. To leave columns out, use exclude."
    if not named and {"name", "target_table"} <= set(known) and isinstance(value, dict):
        return f"Unknown key. To give a table options, write `- name: {key}` with them below it."
    return f"Unknown key. {suggest(key, known)}"


def _keys(at: Location) -> list[str]:
    """The keys that the mapping at this place takes, the required ones first."""
    model: type[BaseModel] = Pipeline
    for key in at:
        if isinstance(key, str):
            model = _models_in(model.model_fields[key].annotation)[0]
    fields = sorted(model.model_fields.items(), key=lambda item: not item[1].is_required())
    return [field.alias or name for name, field in fields if name != "matches"]


def _models_in(annotation: object) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for argument in get_args(annotation) for model in _models_in(argument)]
