"""What the target remembers about each table. These models are a stored format."""

from dataclasses import fields
from datetime import UTC, datetime
from enum import StrEnum

from pydantic import BaseModel

from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.model.checksums import Buckets
from airflow_provider_repl.model.conditions import Bound
from airflow_provider_repl.model.cutover import Baseline, Cutover, CutoverStage
from airflow_provider_repl.model.facts import Facts
from airflow_provider_repl.model.types import Kind, Type
from airflow_provider_repl.pipeline import Owns
from airflow_provider_repl.pipeline.table import why_not_apart


def now() -> datetime:
    return datetime.now(UTC)


class Phase(StrEnum):
    """Whether the target's table holds a whole copy that the log can keep up to date."""

    LOADING = "loading"  # set by install; the target has never held a whole copy
    READY = "ready"  # set by publishing; the log is enough to keep it so
    STALE = "stale"  # set when a resync begins after a gap; drains wait for it


class ColumnPrint(BaseModel):
    """A source column as the last drain saw it, and where it went."""

    type: Type
    identity: str
    target: str
    """Its name on the target."""
    chosen: str | None
    """Its type on the target, if the pipeline chooses one."""
    hashed_under: str | None = None
    """The `check` of the key, if it is hashed."""
    hashed_kind: Kind | None = None
    """That of the values which are hashed."""

    @classmethod
    def of(
        cls, column: Column, target: str, chosen: str | None, check: str | None = None
    ) -> "ColumnPrint":
        # A dialect's subclass of Type carries more than is stored.
        type_ = Type(**{field.name: getattr(column.type, field.name) for field in fields(Type)})
        return cls(
            type=type_,
            identity=column.identity,
            target=target,
            chosen=chosen,
            hashed_under=check if column.hashed else None,
        )


class Fingerprint(BaseModel):
    """The source table, its capture and its options at one instant."""

    generation: str
    facts: Facts
    key: list[str]
    columns: dict[str, ColumnPrint]
    excluded: list[str]
    options: dict[str, str]
    """A digest of each option that decides which rows the target has, unless it is the default."""
    history: bool
    origin: dict[str, str]
    versions_view: str | None = None
    hidden_identities: dict[str, str] = {}
    """The name of each column that is masked or left out, by what a rename does not change."""


class Resync(BaseModel):
    """A load or resync that is under way."""

    id: str
    fingerprint: Fingerprint
    layout: str
    direct: bool
    """Chunks go straight into the table, which we have just created."""
    started_at: datetime
    order: int | None = None
    """Where a history's snapshot rows stand among its changes."""
    resumed_at: datetime | None = None
    """When a worker last took it up again."""
    within: list[Bound] = []
    """It heals a gap in these partitions, and looks at no others."""
    touched: list[Bound] = []
    """Partitions that have had a gap since it began, and that it has yet to read again."""
    partial: bool = False
    """Its staging table holds only what may differ: rows, and keys that are gone."""
    buckets: Buckets | None = None
    """Those that differ, of a table that was compared whole."""
    storage: str | None = None
    """Where the source kept the table, if it was cut by pages."""


class LastPass(BaseModel):
    """How far the comparing of a table without triggers has come."""

    at: datetime
    whole_at: datetime
    """When the last pass over every row began."""
    column: str | None = None
    """The `changed_at` that the values below are of."""
    column_type: Kind | None = None
    latest: str | None = None
    """The greatest that the last pass saw."""
    since: str | None = None
    """A pass reads the rows above this. It lags, so as to overlap with transactions still open."""
    settling: tuple[str | None, datetime] | None = None
    """The next `since`, and when it was seen."""


class Journal(BaseModel):
    """An archive's last batch, which the source may not have deleted."""

    token: str
    key: list[str]
    unique: bool


class Cleanup(BaseModel):
    """DDL that must follow a commit. It is recorded in that commit, so a crash cannot skip it."""

    stages: list[str] = []
    """The resyncs whose staging tables are to be dropped."""
    indexes: bool = False
    """The key and the indexes that waited for the rows are to be built."""

    def __bool__(self) -> bool:
        return bool(self.stages or self.indexes)


class Share(BaseModel):
    """Which rows of a table are ours."""

    origin: dict[str, str]
    owns: Owns | None

    def is_apart_from(self, other: "Share") -> bool:
        return not why_not_apart((self.origin, self.owns), (other.origin, other.owns))


class State(BaseModel):
    """All that the target remembers of one table. Its row is also the table's lock."""

    id: str
    pipeline: str
    label: str
    source: Name
    target: Name
    phase: Phase = Phase.LOADING
    created: bool = False
    """We made the table, so we may change its key."""
    share: Share | None = None
    """Set if others may write the rest of the table."""
    tokens: list[str] = []
    """The token last seen on the source, then those issued since."""
    fingerprint: Fingerprint | None = None
    layout: str | None = None
    resync: Resync | None = None
    had_rows: bool = False
    account: str | None = None
    """The target's account that installed it, and so should be able to write."""
    installed_at: datetime | None = None
    """Runs from before this belong to an earlier installation."""
    log_complete_since: datetime | None = None
    """No change after this was missed or has left the log. Format 1 did not record it."""
    edits: list[dict[str, ColumnPrint]] = []
    """The columns as each unpublished edit of the options wanted them. DDL may have followed."""
    stale_columns: list[str] = []
    """The target's columns whose source column was dropped or renamed."""
    cleanup: Cleanup = Cleanup()
    archive: bool = False
    journal: Journal | None = None
    baseline: Baseline | None = None
    cutover: Cutover | None = None
    last_pass: LastPass | None = None
    versions_view: str | None = None
    """The view that we have made over the table."""
    log_schema: str | None = None
    """Where its capture is on the source. Format 1 did not record it."""

    @property
    def known(self) -> Fingerprint | None:
        """The source as it was when the target's table was last shaped to it."""
        return self.fingerprint or (self.resync.fingerprint if self.resync else None)

    @property
    def cutover_stage(self) -> CutoverStage | None:
        if self.cutover:
            return self.cutover.stage
        if self.baseline:
            return CutoverStage.PREPARED if self.baseline.result else CutoverStage.PREPARING
        return None

    @property
    def cutover_mark(self) -> str | None:
        """Under which drains keep the keys that they deliver, while a cutover is prepared."""
        return self.baseline.marks[-1] if self.baseline and self.baseline.marks else None

    def end_resync(self) -> None:
        if self.resync:
            self.baseline = None  # the keys that changed meanwhile were not kept for it
        if self.resync and not self.resync.direct:
            self.cleanup.stages.append(self.resync.id)
        self.resync = None

    def stale_columns_given(self, new: Fingerprint) -> list[str]:
        """Return `stale_columns` as they are once the source's columns are those of `new`."""
        old = self.fingerprint.columns if self.fingerprint else {}
        gone = [old[name].target for name in old if name not in {*new.columns, *new.excluded}]
        filled = {column.target for column in new.columns.values()}
        return [name for name in dict.fromkeys([*self.stale_columns, *gone]) if name not in filled]
