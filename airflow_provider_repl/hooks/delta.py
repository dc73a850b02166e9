"""The Connection type `delta`. Importing this needs neither deltalake nor pyarrow."""

import json
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from airflow.sdk import BaseHook
from airflow.sdk.log import mask_secret
from pydantic import TypeAdapter, ValidationError

from airflow_provider_repl.databases.delta.location import RETENTION, Location
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.pipeline.values import Duration

_FROM_AWS = {
    "aws_access_key_id": "AWS_ACCESS_KEY_ID",
    "aws_secret_access_key": "AWS_SECRET_ACCESS_KEY",
    "aws_session_token": "AWS_SESSION_TOKEN",
    "region_name": "AWS_REGION",
    "endpoint_url": "AWS_ENDPOINT_URL",
    "role_arn": "AWS_IAM_ROLE_ARN",
    "profile_name": "AWS_PROFILE",
}


class ReplDeltaHook(BaseHook):
    """Reads the extras `uri`, `storage_options`, `aws_conn_id` and `retention`."""

    conn_name_attr = "delta_conn_id"
    default_conn_name = "delta_default"
    conn_type = "delta"
    hook_name = "Delta Lake"
    needs = ("deltalake", "pyarrow")

    def __init__(self, delta_conn_id: str = default_conn_name) -> None:
        super().__init__()
        self.delta_conn_id = delta_conn_id

    @staticmethod
    def _related(connection: Any) -> list[str]:
        """Name the other Connections that `get_conn` looks up."""
        return list(filter(None, [connection.extra_dejson.get("aws_conn_id")]))

    def get_conn(self) -> Location:
        connection = self.get_connection(self.delta_conn_id)
        extra = connection.extra_dejson
        options = self._aws_options(extra["aws_conn_id"]) if extra.get("aws_conn_id") else {}
        options |= _keys(connection) | self._options(extra.get("storage_options") or {})
        if options.get("AWS_ENDPOINT_URL", "").startswith("http://"):
            options.setdefault("AWS_ALLOW_HTTP", "true")
        location = Location(self._uri(extra), options, self._retention(extra.get("retention")))
        for secret in location.secrets:
            mask_secret(secret)
        return location

    def dataset(self, table: Name) -> tuple[str, str]:
        """Return a table's namespace and name for OpenLineage."""
        parts = urlsplit(f"{self.get_conn().uri.rstrip('/')}/{table.schema}/{table.name}")
        if not parts.scheme:
            return "file", parts.path
        return f"{parts.scheme}://{parts.netloc}", parts.path.lstrip("/")

    def _refusal(self, what: str) -> PermanentError:
        return PermanentError(f"The Connection {self.delta_conn_id!r} {what}")

    def _uri(self, extra: dict[str, Any]) -> str:
        uri = str(extra.get("uri") or "").strip()
        uri = unquote(uri.removeprefix("file://")) if uri.startswith("file://") else uri
        parts = urlsplit(uri)
        if "://" in uri and (parts.password or parts.query):
            raise self._refusal(
                "has a secret or a query in its `uri`. Give the keys as its login and password."
            )
        if "://" not in uri and not Path(uri).is_absolute():
            raise self._refusal("needs the extra `uri`: a folder's full path, or s3://bucket/path.")
        return uri

    def _options(self, given: Any) -> dict[str, str]:
        try:
            options = dict(json.loads(given) if isinstance(given, str) else given)
        except (TypeError, ValueError):
            raise self._refusal(
                'needs a JSON object as storage_options, such as {"AWS_REGION": "eu-west-1"}.'
            ) from None
        return {
            name.upper() if name.lower().startswith("aws_") else name: (
                value if isinstance(value, str) else json.dumps(value)
            )
            for name, value in options.items()
        }

    def _aws_options(self, conn_id: str) -> dict[str, str]:
        aws = self.get_connection(conn_id)
        given = aws.extra_dejson
        options = {
            option: str(given[name]) for name, option in _FROM_AWS.items() if given.get(name)
        }
        return options | _keys(aws)

    def _retention(self, given: object) -> timedelta:
        try:
            retention: timedelta = TypeAdapter(Duration).validate_python(given or RETENTION)
        except ValidationError:
            retention = timedelta(0)
        if retention < timedelta(hours=1):
            raise self._refusal("needs a retention of at least an hour, such as 12h or 30d.")
        return retention


def _keys(connection: Any) -> dict[str, str]:
    keys = {"AWS_ACCESS_KEY_ID": connection.login, "AWS_SECRET_ACCESS_KEY": connection.password}
    return {option: value for option, value in keys.items() if value}
