"""The statements of each write mode. `apply` runs them in the order in which they stand here."""

from airflow_provider_repl.databases.sql.statements import Statements
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.modes import (
    Append,
    FlaggedDeletes,
    History,
    IgnoredDeletes,
    Keyless,
    Mirror,
    WriteMode,
)


class MirrorWriter:
    """Deletes the rows that are gone, and merges the others."""

    makes_way = True
    """Whether a live row may give up a unique value to another, as it is written again anyway."""

    def doomed(self, sql: Statements) -> str | None:
        """Choose the live rows that are deleted for good."""
        return sql.leaving()

    def removal(self, sql: Statements) -> str | None:
        doomed = self.doomed(sql)
        return doomed and sql.delete(doomed)

    def displaced(self, sql: Statements) -> str | None:
        """Choose the live rows that no UPDATE can change, and that are deleted and inserted."""
        frozen = [c for c in sql.mapping.written if c.frozen and c not in sql.mapping.key]
        return sql.changing(frozen) if frozen else None

    def writes(self, sql: Statements) -> list[str]:
        return sql.merge() if sql.mapping.mode.unique else [sql.insert()]


class IgnoringWriter(MirrorWriter):
    """Deletes nothing."""

    def doomed(self, sql: Statements) -> str | None:
        return None


class FlaggingWriter(IgnoringWriter):
    """Flags the rows that are gone."""

    def removal(self, sql: Statements) -> str | None:
        flag, session = sql.mapping.deleted_at, sql.session
        assert flag
        # Statistics from when all rows were flagged must not make the planner expect none.
        unflagged = f"CASE WHEN {session.reference(flag, 't')} IS NULL THEN 0 ELSE 1 END <> 1"
        values = {session.quote(flag.name): sql.now} | sql.stamp()
        return sql.update(values, f"{sql.leaving()} AND {unflagged}")


class KeylessWriter(IgnoringWriter):
    """Deletes every row that is like a logged one, and inserts those that the source still has."""

    makes_way = False

    def displaced(self, sql: Statements) -> str | None:
        return sql.replaced()


class AppendWriter(IgnoringWriter):
    """Inserts the rows that are not there yet."""

    makes_way = False

    def displaced(self, sql: Statements) -> str | None:
        return None


_WRITERS: dict[type[WriteMode], MirrorWriter] = {
    Mirror: MirrorWriter(),
    IgnoredDeletes: IgnoringWriter(),
    FlaggedDeletes: FlaggingWriter(),
    Keyless: KeylessWriter(),
    Append: AppendWriter(),
    History: AppendWriter(),
}


def writer_for(mapping: TableMapping) -> MirrorWriter:
    return _WRITERS[type(mapping.mode)]
