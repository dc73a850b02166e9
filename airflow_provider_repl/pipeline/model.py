"""A pipeline: which tables go from one source to one target, and when."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, Generic, Self, TypeVar

from pydantic import (
    Field,
    SecretStr,
    SerializerFunctionWrapHandler,
    field_serializer,
    field_validator,
    model_serializer,
    model_validator,
)

from airflow_provider_repl.errors import PipelineError
from airflow_provider_repl.pipeline.mask_key import read_mask_key
from airflow_provider_repl.pipeline.match import Match, MatchedTable
from airflow_provider_repl.pipeline.names import suggest
from airflow_provider_repl.pipeline.settings import (
    AirflowSettings,
    Backlog,
    CutoverSettings,
    SourceSettings,
    TargetSettings,
    Timeouts,
)
from airflow_provider_repl.pipeline.table import (
    ArchiveTable,
    Table,
    TableOptions,
    split_name,
    why_not_apart,
)
from airflow_provider_repl.pipeline.values import (
    ON_CHANGES,
    Count,
    Many,
    Mistake,
    Model,
    PositiveDuration,
    Schedule,
    Text,
    TimeZone,
)

AnyTable = TypeVar("AnyTable", bound=Table)

# Defaults that only capture gives a meaning to. The others reach archives too.
_CAPTURE_OPTIONS = frozenset(
    {"mode", "deletes", "on_gap", "on_bad_row", "on_nul"}
    | {"capture", "changed_at", "compare_every", "synced_at"}
)


class Pipeline(Model):
    """The pipeline file as a model; docs/pipeline.md describes every option.

    `defaults` is merged into each table while the pipeline is built, and is not kept.
    """

    name: str
    source: SourceSettings
    target: TargetSettings
    schedule: Schedule | None = timedelta(minutes=1)
    timezone: TimeZone = "UTC"
    verify_schedule: Schedule | None = None
    skip_users: Many[Text] = ()
    keep_log: PositiveDuration | None = None
    keep_runs: PositiveDuration = timedelta(days=14)
    chunk_rows: Count = 250_000
    backlog: Backlog = Backlog()
    timeouts: Timeouts = Timeouts()
    airflow: AirflowSettings = AirflowSettings()
    defaults: TableOptions = Field(default=TableOptions(), exclude=True, repr=False)
    tables: Many[Table] = ()
    matches: tuple[Match, ...] = ()
    """The patterns among the file's `tables`."""
    groups: dict[Text, Many[Text]] = Field(default_factory=dict)
    archive: Many[ArchiveTable] = ()
    cutover: CutoverSettings | None = None
    mask_key: SecretStr | None = None

    def select(self, names: Iterable[str] = ()) -> tuple[Table, ...]:
        """The tables with these names, or in these groups, in the file's order. No name is all.

        :raises PipelineError: if a name means no table, or more than one
        """
        return _Directory(self.tables, self.source.schema_name, self._members()).select(names)

    def select_archive(self, names: Iterable[str] = ()) -> tuple[ArchiveTable, ...]:
        """As `select`, among the tables under `archive`."""
        return _Directory(self.archive, self.source.schema_name).select(names)

    def units(self, tables: Iterable[Table] | None = None) -> dict[str, tuple[Table, ...]]:
        """What drains together, by name: each whole group or lone table that holds one of these."""
        if tables is None:
            tables = self.tables
        places = self._index.units
        wanted = {places[t.label][0]: places[t.label] for t in tables if t.label in places}
        return {name: members for _, name, members in map(wanted.__getitem__, sorted(wanted))}

    def by_group(self, tables: Iterable[Table]) -> list[list[Table]]:
        """Sort these tables into their groups, adding none. A lone table is a group of one."""
        chosen = set(tables)
        return [[each for each in unit if each in chosen] for unit in self.units(chosen).values()]

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def _index(self) -> "_Index":
        # Kept beside the fields, where a copy with other tables or groups would inherit it.
        index: _Index | None = self.__dict__.get("_kept_index")
        if index is None or index.tables is not self.tables or index.groups is not self.groups:
            index = self.__dict__["_kept_index"] = _Index(self)
        return index

    def _members(self) -> dict[str, list[Table]]:
        directory = _Directory(self.tables, self.source.schema_name)
        return {
            group: [table for name in names for table in directory.find(name)]
            for group, names in self.groups.items()
        }

    @field_serializer("mask_key", when_used="json-unless-none")
    def _withhold(self, mask_key: SecretStr) -> str:
        return read_mask_key(mask_key).withheld

    @field_validator("verify_schedule")
    @classmethod
    def _waits_for_no_change(cls, schedule: object) -> object:
        if schedule == ON_CHANGES:
            raise Mistake('A verify has no changes to wait for. Choose a time, such as "@weekly".')
        return schedule

    @field_validator("name")
    @classmethod
    def _fits_a_dag_id(cls, name: str) -> str:
        if not re.fullmatch(r"\w[\w-]{0,63}", name):
            raise Mistake("This begins each DAG id. Use up to 64 letters, digits, '_' and '-'.")
        return name

    @model_serializer(mode="wrap")
    def _as_written(self, dump: SerializerFunctionWrapHandler) -> Any:
        data = dump(self)
        if matches := data.pop("matches", None):
            pairs = zip(data.get("tables", ()), self.tables, strict=False)
            data["tables"] = [
                *(each for each, t in pairs if not isinstance(t, MatchedTable)),
                *matches,
            ]
        return data

    @model_validator(mode="before")
    @classmethod
    def _sort_entries(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        if "matches" in data:
            raise Mistake("Unknown key. Write `- match: PATTERN` under tables.", "matches")
        data = cls._merge_defaults(data)
        entries = data.get("tables")
        if not isinstance(entries, list | tuple) or not any(map(is_match, entries)):
            return data
        listed = [entry for entry in entries if not is_match(entry)]
        return {**data, "tables": listed, "matches": [*filter(is_match, entries)]}

    @classmethod
    def _merge_defaults(cls, data: Mapping[str, Any]) -> Mapping[str, Any]:
        if "defaults" not in data:
            return data
        defaults = _Defaults(defaults=data["defaults"]).defaults.model_dump(exclude_unset=True)
        merged = {key: value for key, value in data.items() if key != "defaults"}
        for section, skipped in (("tables", frozenset()), ("archive", _CAPTURE_OPTIONS)):
            entries = data.get(section)
            if isinstance(entries, str) and "," not in entries:
                entries = [entries]
            if isinstance(entries, Iterable) and not isinstance(entries, str | Mapping):
                shared = {key: value for key, value in defaults.items() if key not in skipped}
                merged[section] = [_with_defaults(entry, shared) for entry in entries]
        return merged

    @model_validator(mode="after")
    def _each_table_once(self) -> Self:
        if not (self.tables or self.matches or self.archive):
            raise Mistake("There is nothing to do. List tables here, or under archive.", "tables")
        for section, tables in (("tables", self.tables), ("archive", self.archive)):
            seen: set[object] = set()
            for position, table in enumerate(tables):
                names = {table.label, (table.schema_name or self.source.schema_name, table.name)}
                if names & seen:
                    raise Mistake(
                        f"{table.label!r} is listed twice. Remove one.", section, position
                    )
                seen |= names
        return self

    @model_validator(mode="after")
    def _hashes_have_a_key(self) -> Self:
        key = self.mask_key.get_secret_value() if self.mask_key else ""
        if not key.strip() and any("hash" in each.mask.values() for each in entries_of(self)):
            raise Mistake(
                "Hashing a column needs a secret. Add mask_key: ${MASK_KEY} and set that variable.",
                "mask_key",
            )
        return self

    @model_validator(mode="after")
    def _groups_are_disjoint(self) -> Self:
        directory = _Directory(self.tables, self.source.schema_name)
        labels = {table.label for table in self.tables}
        group_of: dict[Table, str] = {}
        for group, names in self.groups.items():
            if group in labels:
                raise Mistake("A table has this name too. Rename the group.", "groups", group)
            if not names:
                raise Mistake(
                    "This group is empty. List its tables, or remove it.", "groups", group
                )
            for position, name in enumerate(names):
                try:
                    (table,) = directory.find(name)
                except PipelineError as error:
                    raise Mistake(str(error), "groups", group, position) from None
                if table in group_of:
                    raise Mistake(
                        f"{name!r} is already in the group {group_of[table]!r}. "
                        "A table can be in one group, once: join the groups, or remove it here.",
                        *("groups", group, position),
                    )
                if table.lags_by == "compare_every" and len(names) > 1:
                    raise Mistake(
                        f"By `compare_every`, {name!r} would arrive later than the rest of its "
                        "group. Remove that option, or take the table out of the group.",
                        *("groups", group, position),
                    )
                group_of[table] = group
        return self

    @model_validator(mode="after")
    def _shared_targets_stay_apart(self) -> Self:
        writers: dict[str, list[Table]] = defaultdict(list)
        for section, tables in (("tables", self.tables), ("archive", self.archive)):
            for position, table in enumerate(tables):
                target = table.target_table or table.name
                for other in writers[target]:
                    if remedy := _why_not_shared(table, other):
                        raise Mistake(
                            f"{other.label!r} already writes the target table {target!r}. {remedy}",
                            *(section, position),
                        )
                writers[target].append(table)
        return self


def is_match(entry: object) -> bool:
    return isinstance(entry, Mapping) and "match" in entry


def entries_of(pipeline: Pipeline) -> list[TableOptions]:
    """Return what the file has under `tables`."""
    return [*pipeline.tables, *pipeline.matches]


def has_triggers(pipeline: Pipeline) -> bool:
    return any(entry.capture == "trigger" for entry in entries_of(pipeline))


def could_match(pipeline: Pipeline, label: str) -> bool:
    """Whether a label may turn out to be that of a table which a pattern finds."""
    return any(
        match.takes(name)
        for match in pipeline.matches
        for name in (label, label.partition(".")[2])
        if name
    )


class _Index:
    """Spares each question about one table a walk through all."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.tables, self.groups = pipeline.tables, pipeline.groups
        group_of = {t: name for name, members in pipeline._members().items() for t in members}
        members: dict[str, list[Table]] = defaultdict(list)
        for table in self.tables:
            members[group_of.get(table, table.label)].append(table)
        units = [(place, name, tuple(each)) for place, (name, each) in enumerate(members.items())]
        self.units = {table.label: unit for unit in units for table in unit[-1]}
        """The place, name and members of each table's unit, by the table's label."""


class _Defaults(Model):
    """Validates `defaults` once, under its own key, instead of once in every table."""

    defaults: TableOptions


def _with_defaults(entry: object, defaults: Mapping[str, object]) -> object:
    if isinstance(entry, Table):
        entry = entry.model_dump(exclude_unset=True)
    elif isinstance(entry, str):
        try:
            entry = split_name(entry)
        except Mistake:
            return entry  # `Table` refuses it, at its own position
    if not isinstance(entry, Mapping):
        return entry
    merged, usual, own = {**defaults, **entry}, defaults.get("mask"), entry.get("mask")
    if own and isinstance(own, Mapping) and isinstance(usual, Mapping):
        merged["mask"] = {**usual, **own}  # to mask one more column must not unmask another
    return merged


def _why_not_shared(table: Table, other: Table) -> str | None:
    if type(table) is not type(other) or table.mode != other.mode:
        return "A mirror, a history and an archive cannot share one: set target_table."
    return why_not_apart((table.origin, table.owns), (other.origin, other.owns))


class _Directory(Generic[AnyTable]):
    """Finds tables by the names that people give them."""

    def __init__(
        self,
        tables: Sequence[AnyTable],
        schema: str | None,
        groups: Mapping[str, list[AnyTable]] | None = None,
    ) -> None:
        self._tables = tables
        self._meanings = {table.label: [table] for table in tables} | dict(groups or {})
        self._aliases: dict[str, set[str]] = defaultdict(set)
        self._folded: dict[str, set[str]] = defaultdict(set)
        self._folded_aliases: dict[str, set[str]] = defaultdict(set)
        for label in self._meanings:
            self._folded[label.casefold()].add(label)
        for table in tables:
            own_schema = table.schema_name or schema
            for alias in (table.name, f"{own_schema}.{table.name}" if own_schema else table.name):
                self._aliases[alias].add(table.label)
                self._folded_aliases[alias.casefold()].add(table.label)

    def find(self, name: str) -> list[AnyTable]:
        labels = (
            ({name} if name in self._meanings else None)
            or self._aliases.get(name)
            or self._folded.get(name.casefold())
            or self._folded_aliases.get(name.casefold())
        )
        if not labels:
            raise PipelineError(
                f"The pipeline lists no table {name!r}. {suggest(name, self._meanings)}"
            )
        if len(labels) > 1:
            choices = " or ".join(map(repr, sorted(labels)))
            raise PipelineError(f"{name!r} could mean {choices}. Write one of those.")
        return self._meanings[next(iter(labels))]

    def select(self, names: Iterable[str]) -> tuple[AnyTable, ...]:
        names = [names] if isinstance(names, str) else names
        wanted = {table for name in names for table in self.find(name)}
        return tuple(table for table in self._tables if table in wanted or not wanted)
