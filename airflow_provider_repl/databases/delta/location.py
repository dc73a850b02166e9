"""Where a lake is. This is what a Delta endpoint's `connect` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta

RETENTION = timedelta(days=7)


@dataclass(frozen=True)
class Location:
    """A table lives at `<uri>/<schema>/<table>`."""

    uri: str
    options: Mapping[str, str] = field(default_factory=dict, repr=False)
    """deltalake's storage options."""
    retention: timedelta = RETENTION
    """How long a table's older versions stay readable."""

    @property
    def is_folder(self) -> bool:
        return "://" not in self.uri

    @property
    def secrets(self) -> list[str]:
        words = ("key", "secret", "token", "password", "sas", "credential")
        return [
            v for name, v in self.options.items() if v and any(w in name.lower() for w in words)
        ]
