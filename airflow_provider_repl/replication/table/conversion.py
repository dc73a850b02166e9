"""Converts a table's rows for the target. One that does not fit is named, or set aside."""

from collections.abc import Iterable, Iterator

from airflow_provider_repl.errors import BadRow
from airflow_provider_repl.model.catalog import Row
from airflow_provider_repl.model.digest import digest
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.plan import TablePlan
from airflow_provider_repl.model.records import Rejection
from airflow_provider_repl.replication.table.quarantine import Quarantine
from airflow_provider_repl.rows.batch import RowBatch
from airflow_provider_repl.rows.translation import Translator

_NO_KEY = "The row has no key to name it by; `airflow-repl check --scan` looks for it"


class RowConverter:
    """Serves one table in one transaction, also as the `BadRowHandler` of what the target refuses.

    A row that is set aside is known by its key, and is tried again when that key is next logged.
    """

    def __init__(self, plan: TablePlan, mapping: TableMapping, quarantine: Quarantine) -> None:
        self.plan = plan
        self.mapping = mapping
        self.quarantine = quarantine
        self._translator = Translator(plan, mapping)

    def convert(self, batches: Iterable[RowBatch]) -> Iterator[RowBatch]:
        return self._translator.batches(map(self._note_retries, batches), self._reject_key)

    def reject(self, row: Row, error: BadRow) -> None:
        self._reject_key(self._translator.key(row), error)

    def kept_keys(self) -> list[Row]:
        translator, in_key = self._translator, {column.name for column in self.mapping.key}
        return [
            key
            for each in self.quarantine.unwritten()
            for key in [list(each.key.values())]
            # A key that the target cannot hold has no live version.
            if each.column not in in_key and translator.fits(translator.source_key(key), "target")
        ]

    def _note_retries(self, batch: RowBatch) -> RowBatch:
        quarantine, translator = self.quarantine, self._translator
        if quarantine.held:
            keys = map(translator.target_key, translator.keys_in(batch))
            quarantine.retried |= quarantine.held.keys() & map(self._key_digest, keys)
        return batch

    def _reject_key(self, key: Row, error: BadRow) -> None:
        table, named = self.plan.table, self._translator.named(key)
        if table.on_bad_row == "quarantine":
            self.quarantine.add(Rejection(self._key_digest(key), named, error.column, error.reason))
            return
        # All of a keyless row's values make its key, and logs must not show those.
        shown = list(named.items()) if self.plan.mode.unique else []
        reason = error.reason if shown else f"{error.reason}. {_NO_KEY}"
        raise BadRow(reason, column=error.column, table=table.label, key=shown) from None

    def _key_digest(self, key: Row) -> str:
        return digest(self._translator.identity(key), 32)
