"""PostgreSQL's hook, for connections that must not hang."""

import os
from types import SimpleNamespace
from typing import Any

from airflow.providers.postgres.hooks.postgres import PostgresHook

# With these libpq gives up on a silent server within about a minute. Its defaults take hours.
_DEFAULTS = {
    "connect_timeout": 15,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
    "fallback_application_name": "airflow-repl",
}
_FIELDS = ("conn_id", "host", "port", "schema", "login", "password")


class ReplPostgresHook(PostgresHook):
    """Adds timeouts that the Connection leaves out, and ignores its `cursor`: rows are tuples."""

    @property  # type: ignore[misc]
    def connection(self) -> Any:
        """What `get_conn` reads. The methods that it calls vary with the provider's release."""
        given = super().connection
        timeout = os.environ.get("PGCONNECT_TIMEOUT", _DEFAULTS["connect_timeout"])
        extra = {**_DEFAULTS, "connect_timeout": timeout, **given.extra_dejson}
        extra.pop("cursor", None)
        # Behind a pooler, only an encoding that was named at login lasts between transactions.
        extra["client_encoding"] = "UTF8"
        # A real Connection would message the task's supervisor at each look at its extras.
        return SimpleNamespace(
            **{name: getattr(given, name) for name in _FIELDS}, extra_dejson=extra
        )
