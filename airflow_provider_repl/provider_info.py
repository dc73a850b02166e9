"""What Airflow asks of a provider while it starts."""

from typing import Any

_INTEGRATION = "Replication"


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
    }


def _modules(package: str, *names: str) -> list[dict[str, Any]]:
    modules = [f"{__package__}.{package}.{name}" for name in names]
    return [{"integration-name": _INTEGRATION, "python-modules": modules}]
