"""The set-based SQL that makes a live table agree with a stage. Dialects override parts."""

from collections.abc import Sequence

from airflow_provider_repl.databases.sql.session import Session
from airflow_provider_repl.databases.sql.syntax import Binds
from airflow_provider_repl.model.catalog import Column, Index
from airflow_provider_repl.model.conditions import Condition
from airflow_provider_repl.model.mapping import GONE, Stage, TableMapping


class Statements:
    """Builds one statement, or a few that share `binds`. The live table is called `t`."""

    now = "CURRENT_TIMESTAMP"
    """The present instant, as `repl_deleted_at` and `repl_synced_at` store it."""
    overriding = ""
    """What lets an INSERT give values to an identity column."""

    def __init__(self, session: Session, stage: Stage, binds: Binds | None = None) -> None:
        self.session = session
        self.stage = stage
        self.mapping: TableMapping = stage.mapping
        self.binds: Binds = {} if binds is None else binds
        self.live = session.quote(self.mapping.table)
        self.staged = session.quote(stage.table)
        self.gone = session.quote(session.catalog.fold(GONE.name))

    # Conditions

    def equal(self, column: Column, left: str, right: str) -> str:
        """Compare two values that may be NULL, in a way that a join can use."""
        return f"({left} = {right} OR {left} IS NULL AND {right} IS NULL)"

    @classmethod
    def can_compare(cls, session: Session, column: Column) -> bool:
        """Whether `differs` is true only if the column's values do."""
        return not (column.type.large or column.type.loose)

    def differs(self, columns: Sequence[Column]) -> str:
        """Whether `t` and `s` differ in any way. May be true when they do not."""
        if not all(self.can_compare(self.session, column) for column in columns):
            return "1 = 1"
        alike = " AND ".join(self.equal(c, *self.pair(c)) for c in columns)
        return f"CASE WHEN {alike} THEN 0 ELSE 1 END = 1"

    def pair(self, column: Column, left: str = "t", right: str = "s") -> tuple[str, str]:
        return self.session.syntax.operand(column, left), self.session.syntax.operand(column, right)

    def same_key(self, left: str = "t", right: str = "s") -> str:
        pairs = [(column, *self.pair(column, left, right)) for column in self.mapping.key]
        if self.mapping.mode.unique:
            return " AND ".join(f"{one} = {other}" for _, one, other in pairs)
        return " AND ".join(self.equal(*pair) for pair in pairs)

    def ours(self, alias: str = "t") -> str:
        return self.session.syntax.where(self.mapping.scope, self.binds, alias)

    def has_line(self, condition: str = "1 = 1", alias: str = "t") -> str:
        same_key = self.same_key(alias)
        return f"EXISTS (SELECT 1 FROM {self.staged} s WHERE {same_key} AND {condition})"

    def leaving(self, alias: str = "t") -> str:
        """The live rows that the source no longer has."""
        absent = "NOT " + self.has_line(f"s.{self.gone} IS NULL", alias)
        if self.stage.complete:
            return f"{self.ours(alias)} AND {absent}"
        gone = f"{self.ours(alias)} AND {self.has_line(f's.{self.gone} = 1', alias)}"
        return f"{gone} AND {absent}" if self.mapping.loose else gone

    def replaced(self) -> str:
        """The live rows that make way for the stage's, where no key tells twins apart."""
        if not self.mapping.mode.removes:
            return f"{self.ours()} AND {self.has_line(f's.{self.gone} IS NULL')}"
        return self.ours() if self.stage.complete else f"{self.ours()} AND {self.has_line()}"

    def changing(self, columns: Sequence[Column]) -> str:
        """The live rows that stay, but with other values in these columns."""
        changed = self.has_line(f"s.{self.gone} IS NULL AND {self.differs(columns)}")
        return f"{self.ours()} AND {changed}"

    def in_the_way(self, index: Index) -> str:
        """The live rows that hold a unique value which they give up and another row takes."""
        columns = [column for column in self.mapping.columns if column.name in index.columns]
        if not columns:
            return "1 = 0"
        yielding = self.changing(columns)
        if self.mapping.mode.removes and not self.mapping.deleted_at:
            yielding = f"({yielding} OR {self.leaving()})"
        if not index.plain:
            return yielding
        pairs = [(column, *self.pair(column, "t", "taker")) for column in columns]
        same_value = " AND ".join(
            f"{ours} = {theirs}" if index.nulls_distinct else self.equal(column, ours, theirs)
            for column, ours, theirs in pairs
        )
        return (
            f"EXISTS (SELECT 1 FROM {self.staged} taker"
            f" WHERE taker.{self.gone} IS NULL AND {same_value}) AND {yielding}"
        )

    # Values

    @property
    def updated(self) -> list[Column]:
        if self.mapping.mode.appends:
            return []
        return [c for c in self.mapping.written if c not in self.mapping.key and not c.frozen]

    def assignments(self) -> dict[str, str]:
        quote = self.session.quote
        values = {quote(c.name): self.session.reference(c, "s") for c in self.updated}
        if flag := self.mapping.deleted_at:
            values[quote(flag.name)] = "NULL"
        return values and values | self.stamp()

    def stamp(self) -> dict[str, str]:
        """What every change to a row also sets."""
        column = self.mapping.synced_at
        return {self.session.quote(column.name): self.now} if column else {}

    def outdated(self) -> str:
        """Whether a matched row needs `assignments`."""
        reasons = [self.differs(self.updated)] if self.updated else []
        if flag := self.mapping.deleted_at:
            reasons.append(f"{self.session.reference(flag, 't')} IS NOT NULL")
        return f"({' OR '.join(reasons)})"

    def new_row(self) -> tuple[str, str]:
        """The columns and the values of an INSERT."""
        session, mapping = self.session, self.mapping
        names = session.listed([*mapping.written, *(column for column, _ in mapping.origin)])
        origin = [
            session.syntax.bind(column, value, self.binds) for column, value in mapping.origin
        ]
        values = [session.listed(mapping.written, "s"), *origin, *self.stamp().values()]
        return ", ".join([names, *self.stamp()]), ", ".join(values)

    # Statements

    def delete(self, condition: str) -> str:
        return f"DELETE FROM {self.live} t WHERE {condition}"

    def update(self, values: dict[str, str], condition: str) -> str:
        return f"UPDATE {self.live} t SET {assigned(values)} WHERE {condition}"

    def insert(self) -> str:
        names, values = self.new_row()
        return (
            f"INSERT INTO {self.live} ({names}) {self.overriding}"
            f" SELECT {values} FROM {self.staged} s WHERE s.{self.gone} IS NULL"
        )

    def stage_live(self, rows: Condition) -> str:
        """Copy live rows into the stage, unless it has a version of its own."""
        session, columns = self.session, self.mapping.columns
        wanted = session.syntax.where([*self.mapping.visible, rows], self.binds, "t")
        return (
            f"INSERT INTO {self.staged} ({session.listed(columns)})"
            f" SELECT {session.listed(columns, 't')} FROM {self.live} t"
            f" WHERE {wanted} AND NOT {self.has_line(f's.{self.gone} IS NULL')}"
        )

    def merge(self) -> list[str]:
        """Update the rows that differ, and insert those that are missing."""
        names, values = self.new_row()
        assignments = self.assignments()
        update = f"WHEN MATCHED AND {self.outdated()} THEN UPDATE SET {assigned(assignments)}"
        merge = (
            f"MERGE INTO {self.live} t"
            f" USING (SELECT * FROM {self.staged} WHERE {self.gone} IS NULL) s"
            f" ON ({self.same_key()} AND {self.ours()}) {update if assignments else ''}"
            f" WHEN NOT MATCHED THEN INSERT ({names}) {self.overriding} VALUES ({values})"
        )
        return [merge]


def assigned(values: dict[str, str]) -> str:
    return ", ".join(f"{column} = {value}" for column, value in values.items())
