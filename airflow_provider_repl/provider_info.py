"""What Airflow asks of a provider while it starts."""

from typing import Any

_INTEGRATION = "Replication"


_DELTA_FIELDS = {
    "uri": ("Address", "A folder's full path, or s3://bucket/path."),
    "aws_conn_id": ("AWS Connection", "The id of the Connection that has the keys for S3."),
    "storage_options": ("Storage options", "Further options for deltalake, as a JSON object."),
    "retention": ("Retention", "How long older versions stay readable, such as 12h. 7d if empty."),
}
_DELTA = {
    "connection-type": "delta",
    "hook-class-name": f"{__package__}.hooks.delta.ReplDeltaHook",
    "hook-name": "Delta Lake",
    "ui-field-behaviour": {
        "hidden-fields": ["host", "schema", "port"],
        "relabeling": {"login": "Access key ID", "password": "Secret access key"},
    },
    "conn-fields": {
        name: {"label": label, "description": about, "schema": {"type": [type_, "null"]}}
        for name, (label, about) in _DELTA_FIELDS.items()
        # Airflow hides secrets in an object by their names, but none inside a string.
        for type_ in ["object" if name == "storage_options" else "string"]
    },
}


def get_provider_info() -> dict[str, Any]:
    return {
        "package-name": "airflow-provider-repl",
        "name": _INTEGRATION,
        "description": "Trigger-based table replication between databases.",
        "integrations": [{"integration-name": _INTEGRATION, "tags": ["software"]}],
        "operators": _modules(
            "operators", "archive", "backfill", "capture", "cutover", "drain", "resync", "verify"
        ),
        "sensors": _modules("sensors", "backlog"),
        "triggers": _modules("triggers", "backlog", "changes"),
        "hooks": _modules("hooks", "delta"),
        "connection-types": [_DELTA],
    }


def _modules(package: str, *names: str) -> list[dict[str, Any]]:
    modules = [f"{__package__}.{package}.{name}" for name in names]
    return [{"integration-name": _INTEGRATION, "python-modules": modules}]
