"""The state tables on an Oracle target."""

from collections.abc import Collection

import sqlalchemy as sa

from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.databases.oracle.target.rivals import creating
from airflow_provider_repl.databases.sql.store import SqlStore
from airflow_provider_repl.model.state import State


class OracleStore(SqlStore):
    """UPDATE and DELETE have no lock timeout, so rows that workers contend for are locked first."""

    _session: OracleSession

    def __init__(self, session: OracleSession, schema: str) -> None:
        super().__init__(session, schema, timestamp=sa.TIMESTAMP())

    def _create(self, table: sa.Table) -> None:
        with creating(self._session, self._name(table)):
            super()._create(table)

    def lock(self, ids: Collection[str], token: str) -> dict[str, State]:
        for table_id in sorted(ids) if self.exists() else ():
            self._session.lock_rows(self._tables, self._tables.c.table_id == table_id)
        return super().lock(ids, token)

    def claim_chunk(self, table_id: str, resync: str, number: int) -> bool:
        self._session.lock_rows(self._chunks, self._chunk(table_id, resync, number))
        return super().claim_chunk(table_id, resync, number)

    def drop_chunks(self, table_id: str, prefix: str = "") -> None:
        self._session.lock_rows(self._chunks, self._chunks_of(table_id, prefix))
        super().drop_chunks(table_id, prefix)
