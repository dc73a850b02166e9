"""The numbers by which a history's trigger knows its table's columns."""

from dataclasses import dataclass

from airflow_provider_repl.model.extract import Extract


@dataclass(frozen=True)
class Numbering:
    """Each column's `attnum`, which a rename keeps and no later column gets again."""

    last: int
    """The trigger finds the columns after this one by itself."""
    logged: dict[int, str]
    excluded: dict[int, str]

    @classmethod
    def of(cls, extract: Extract, last: int | None = None) -> "Numbering":
        """:param last: the table's last column when the trigger was made, if that is not now"""
        names = {int(column.identity): column.name for column in extract.relation.columns}
        last = max(names) if last is None else last
        wanted = {column.name for column in extract.columns}
        if extract.closed:  # the trigger logs a later column too, but no drain reads it
            names = {n: name for n, name in names.items() if n <= last}
        return cls(
            last,
            logged={n: name for n, name in names.items() if name in wanted and n <= last},
            excluded={n: name for n, name in names.items() if name not in wanted},
        )

    @property
    def first_dropped(self) -> int | None:
        return min(set(range(1, self.last)) - {*self.logged, *self.excluded}, default=None)
