"""The Mirror's backend with every extension."""

import psycopg
from seerdb.server.backends import postgres as mirror

from .accounts import Accounts
from .answers import WATCH_TABLES, Answers
from .columns import Columns
from .datetimes import Datetimes
from .defaults import Defaults
from .definitions import Definitions
from .dynamic import Dynamic
from .editions import Editions
from .grants import Grants
from .hashes import Hashes
from .indexes import Indexes
from .journal import Journal
from .keys import Keys
from .linguistic import Linguistic
from .lobs import Lobs
from .merge import Merge
from .names import Names
from .objects import Objects
from .partitions import Partitions
from .policies import Policies
from .queries import Queries
from .sequences import Sequences
from .sessions import Sessions
from .snapshots import Snapshots
from .speed import Speed
from .storage import Storage
from .temporary import Temporary
from .texts import Texts
from .transactions import Transactions
from .triggers import Triggers


class Backend(
    Journal,
    Snapshots,
    Dynamic,
    Editions,
    Linguistic,
    Temporary,
    Names,
    Accounts,
    Sessions,
    Transactions,
    Definitions,
    Partitions,
    Indexes,
    Storage,
    Triggers,
    Sequences,
    Objects,
    Defaults,
    Columns,
    Keys,
    Datetimes,
    Lobs,
    Hashes,
    Merge,
    Queries,
    Texts,
    Policies,
    Grants,
    Speed,
    Answers,
):
    """A statement passes through the extensions in this order; they install in the reverse."""


def install(conninfo, presents):
    """Prepare the database, unless another listener has."""
    _fit_debian_12()
    with psycopg.connect(conninfo, autocommit=True) as conn:
        conn.execute("SELECT pg_advisory_lock(1521)")
        if conn.execute("SELECT to_regnamespace('emulator')").fetchone()[0]:
            return
        conn.execute("CREATE EXTENSION IF NOT EXISTS plpgsql_check")
        mirror.PostgresBackend(conninfo, presents=presents).close()
        with conn.transaction():
            # `public` comes before the Mirror's `sys`, so what is made there takes its place.
            conn.execute(f"CREATE SCHEMA emulator; SET search_path = {mirror._SEARCH_PATH_TAIL}")
            for extension in reversed(Backend.__mro__):
                if objects := vars(extension).get("objects"):
                    conn.execute(objects)
            conn.execute(WATCH_TABLES)
        conn.execute("ANALYZE")


def _fit_debian_12():
    """orafce 4.1.1 lacks one setting, and PostgreSQL 15 lacks IS JSON (a silent failure)."""
    settings = mirror._ORAFCE_SESSION_SETTINGS.split(";")
    mirror._ORAFCE_SESSION_SETTINGS = ";".join(s for s in settings if "date_limit" not in s)
    mirror._HELPER_FUNCTIONS_DDL = mirror._HELPER_FUNCTIONS_DDL.replace("$1 IS JSON", "true")
