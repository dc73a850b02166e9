"""Sets of rows and keys that may be larger than memory, kept in temporary files."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import ClassVar, NamedTuple, Self

from airflow_provider_repl.errors import no_room
from airflow_provider_repl.model.catalog import Row
from airflow_provider_repl.model.checksums import Total


def hash_row(row: Row) -> bytes:
    return blake2b(repr(row).encode(), digest_size=16).digest()


class Suspect(NamedTuple):
    """A key, and how many of its rows on each side have no equal on the other."""

    key: Row
    on_source: int = 0
    on_target: int = 0


class _TemporaryDatabase:
    """A SQLite database that lasts for a `with` block."""

    schema: ClassVar[str]

    def __init__(self, identity: Callable[[Row], Row] = tuple) -> None:
        """:param identity: gives each key one spelling"""
        self._identity = identity

    def __enter__(self) -> Self:
        self._db = sqlite3.connect("")  # a temporary file, beyond a small cache
        self._db.executescript(f"PRAGMA journal_mode = OFF; {self.schema}")
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._db.close()
        if isinstance(error, sqlite3.OperationalError):
            raise no_room(str(error)) from None

    def _batches(self, query: str, size: int) -> Iterator[Sequence[Suspect]]:
        cursor = self._db.execute(query)
        while found := cursor.fetchmany(size):
            yield [Suspect(json.loads(key), *counts) for key, *counts in found]


class RowHashes(_TemporaryDatabase):
    """Rows are entered as +1 from the source and -1 from the target; equal rows cancel out."""

    schema = "CREATE TABLE entries (digest BLOB, sign INTEGER, key TEXT)"

    def __init__(self, identity: Callable[[Row], Row] = tuple) -> None:
        super().__init__(identity)
        self.totals = {+1: Total(), -1: Total()}

    def enter(self, keys_and_rows: Iterable[tuple[Row, Row]], sign: int) -> None:
        entries = [(hash_row(row), sign, json.dumps(key)) for key, row in keys_and_rows]
        self.totals[sign] += Total.of(digest for digest, _, _ in entries)
        self._db.executemany("INSERT INTO entries VALUES (?, ?, ?)", entries)

    def suspect(self, key: Row) -> None:
        """Enter a row of the source that nothing can cancel."""
        self.enter([(key, ["unfit", *key, None])], 1)

    def suspects(self, size: int) -> Iterator[Sequence[Suspect]]:
        """Yield the keys of the rows left over, each once, so many at a time."""
        identity = self._identity
        self._db.create_function("identity", 1, lambda key: json.dumps(identity(json.loads(key))))
        query = """
            SELECT max(key), sum(max(balance, 0)), sum(max(-balance, 0))
            FROM (SELECT max(key) AS key, sum(sign) AS balance FROM entries
                  GROUP BY digest HAVING balance <> 0)
            GROUP BY identity(key) ORDER BY identity(key)"""
        return self._batches(query, size)


class KeySet(_TemporaryDatabase):
    """Holds each key once, as it was first spelled."""

    schema = "CREATE TABLE keys (identity TEXT PRIMARY KEY, key TEXT, on_source, on_target)"

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM keys").fetchone()[0])

    def add(self, suspects: Iterable[Suspect]) -> None:
        rows = (
            (json.dumps(self._identity(key)), json.dumps(key), *counts) for key, *counts in suspects
        )
        self._db.executemany("INSERT OR IGNORE INTO keys VALUES (?, ?, ?, ?)", rows)

    def batches(self, size: int) -> Iterator[Sequence[Suspect]]:
        return self._batches("SELECT key, on_source, on_target FROM keys", size)


class SeenRows(_TemporaryDatabase):
    """Remembers rows by their hashes, to find one that comes twice."""

    schema = "CREATE TABLE seen (digest BLOB PRIMARY KEY) WITHOUT ROWID"

    def add(self, row: Row) -> bool:
        """Return whether the row is new."""
        insert = "INSERT OR IGNORE INTO seen VALUES (?)"
        return bool(self._db.execute(insert, [hash_row(row)]).rowcount)
