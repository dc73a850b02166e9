"""What becomes of rows that the target cannot take: an error that names one, or quarantine."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence

from airflow_provider_repl.databases import copytext
from airflow_provider_repl.databases.catalog import Column, Name
from airflow_provider_repl.databases.conditions import OneOf
from airflow_provider_repl.databases.copytext import Block, Row
from airflow_provider_repl.databases.extract import digest
from airflow_provider_repl.databases.mapping import Mapping, Stage
from airflow_provider_repl.databases.store import Rejection
from airflow_provider_repl.databases.target import Target
from airflow_provider_repl.errors import BadRow, PermanentError
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.mappings import Blueprint
from airflow_provider_repl.replication.spool import Spool
from airflow_provider_repl.replication.translation import Translator

log = logging.getLogger(__name__)

MOST = 10_000
"""Rows that one drain or chunk sets aside. More mean a wrong column, not a few bad rows."""
_KEYS_AT_ONCE = 250
_NO_KEY = "The row has no key to name it by; `airflow-repl check --scan` looks for it"


class Rejects:
    """Collects one table's bad rows during one transaction."""

    def __init__(
        self, target: Target, table: Table, blueprint: Blueprint, mapping: Mapping
    ) -> None:
        self.target = target
        self.table = table
        self.mapping = mapping
        self.translator = Translator(table, blueprint, mapping)
        self.found: dict[str, Rejection] = {}
        self._keyed = blueprint.unique
        self._retried: set[str] = set()

    def translate(
        self, blocks: Iterable[Block], quarantined: Sequence[Rejection] = ()
    ) -> Iterator[Block]:
        """Convert the source's lines, noting which quarantined keys come by again."""
        return self.translator.blocks(self._watch(blocks, quarantined), self.add)

    def _watch(self, blocks: Iterable[Block], quarantined: Sequence[Rejection]) -> Iterator[Block]:
        waiting, translator = {each.key_digest for each in quarantined}, self.translator
        for block in blocks:
            if waiting:
                keys = (translator.target_key(translator.key(r)) for r in copytext.decode(block))
                self._retried |= waiting.intersection(map(self._digest, keys))
            yield block

    def add(self, key: Row, error: BadRow) -> None:
        named, label, column = self.translator.named(key), self.table.label, error.column
        if column is None and error.constraint:
            column = ", ".join(
                self.target.constrained_columns(self.mapping.table, error.constraint)
            )
        # An image exists only in the log, so one that was set aside could never be tried again.
        if self.table.on_bad_row == "fail" or self.table.mode == "history":
            # All of a keyless row's values make its key, and logs must not show those.
            key_or_none = list(named.items()) if self._keyed else []
            reason = error.reason if self._keyed else f"{error.reason}. {_NO_KEY}"
            raise BadRow(reason, column=column, table=label, key=key_or_none) from None
        self.found[self._digest(key)] = Rejection(self._digest(key), named, column, error.reason)
        if len(self.found) > MOST:
            raise PermanentError(
                f"{label}: the target rejects more than {MOST:,} rows at once, the last for "
                f"column {column}: {error.reason}. Correct the target's column."
            )

    def add_line(self, line: Block, error: BadRow) -> None:
        self.add(self.translator.key(copytext.decode(line)[0]), error)

    def load(self, table: Name, columns: Sequence[Column], blocks: Spool | list[Block]) -> int:
        """Insert every line that the columns accept, and count the others."""
        rejected = 0
        try:
            with self.target.session.savepoint():
                self.target.load(table, columns, blocks)
        except BadRow:
            for line, error in self.sift(blocks, lambda b: self.target.load(table, columns, [b])):
                self.add_line(line, error)
                rejected += 1
        return rejected

    def sift(
        self, blocks: Iterable[Block], attempt: Callable[[Block], object]
    ) -> Iterator[tuple[Block, BadRow]]:
        """Apply all lines that can be, halving what fails, and yield those that fail alone."""
        for block in blocks:
            try:
                with self.target.session.savepoint():
                    attempt(block)
            except BadRow as error:
                lines = [line + b"\n" for line in block.split(b"\n")[:-1]]
                if middle := len(lines) // 2:
                    yield from self.sift(map(b"".join, (lines[:middle], lines[middle:])), attempt)
                else:
                    yield block, error

    def spare(self, stage: Stage, resync: str | None) -> None:
        """Give the stage the live version of each rejected row, which it would otherwise remove."""
        translator = self.translator
        earlier = self.target.store.rejections(self.mapping.id, resync) if resync else []
        unchanged = [each for each in earlier if each.key_digest not in self._retried]
        in_key = {column.name for column in self.mapping.key}
        keys = [
            key
            for each in (*self.found.values(), *unchanged)
            for key in [list(each.key.values())]
            # A key that the target cannot hold has no live version.
            if each.column not in in_key and translator.fits(translator.source_key(key), "target")
        ]
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            some = OneOf(self.mapping.key, keys[start : start + _KEYS_AT_ONCE])
            sql = self.target.statements(self.target.session, stage)
            self.target.session.execute(sql.stage_live(some), sql.binds)

    def save(self, resync: str | None = None) -> None:
        store = self.target.store
        store.release(self.mapping.id, self._retried)
        store.quarantine(self.mapping.id, list(self.found.values()), resync)
        if self.found:
            log.warning(
                "%s: %d rows set aside; `status` lists them", self.table.label, len(self.found)
            )

    def _digest(self, key: Row) -> str:
        return digest(self.translator.identity(key), 32)
