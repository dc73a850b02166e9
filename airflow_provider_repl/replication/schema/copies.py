"""A table's copy on the target, and which of the source's constraints it can meet."""

from dataclasses import dataclass
from functools import cached_property

from airflow_provider_repl.model.catalog import Column, Name, Relation
from airflow_provider_repl.model.schema import NotCarried
from airflow_provider_repl.model.types import Kind
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.replica import Replica


@dataclass
class Copy:
    """A loaded mirror, with the target's column for each of the source's."""

    replica: Replica

    @classmethod
    def of(cls, link: Link, table: Table) -> "Copy":
        if table.mode == "history":
            raise NotCarried("a history holds many versions of each row, so it gets no schema")
        replica = Replica.loaded(link, table)
        relation = replica.destination.relation
        if relation is None or replica.plan.missing(relation):
            raise NotCarried("the target's table lacks some of its columns. Drain it first")
        return cls(replica)

    @property
    def table(self) -> Table:
        return self.replica.table

    @property
    def source(self) -> Relation:
        return self.replica.extract.relation

    @property
    def target(self) -> Name:
        return self.replica.destination.name

    @cached_property
    def columns(self) -> dict[str, Column]:
        """By the source's names. Excluded and masked ones are missing."""
        pairs = zip(self.replica.extract.columns, self.replica.mapping.columns, strict=False)
        return {ours.name: theirs for ours, theirs in pairs if not ours.hashed}

    def column(self, name: str) -> Column:
        if name not in self.columns:
            why = "masked" if name.casefold() in map(str.casefold, self.table.mask) else "excluded"
            raise NotCarried(f"column {name} of {self.table.label} is {why}")
        return self.columns[name]

    def original(self, name: str) -> Column:
        return next(column for column in self.source.columns if column.name == name)

    def loses_empty(self, name: str) -> bool:
        """Whether a column can be empty on the source, and is then NULL on the target."""
        ours, theirs = self.original(name).type, self.column(name).type
        emptiable = ours.kind in (Kind.TEXT, Kind.BINARY) and not (ours.padded or ours.labels)
        return emptiable and theirs.empty_is_null and not ours.empty_is_null

    def refuse_other_collation(self, name: str) -> None:
        ours, theirs = self.original(name).type, self.column(name).type
        textual = ours.kind is Kind.TEXT and theirs.kind is Kind.TEXT
        if textual and (ours.loose or theirs.loose) and not ours.same_as(theirs):
            raise NotCarried(f"the two databases do not find the same values of {name} equal")

    def refuse_merged_blanks(self, name: str) -> None:
        if self.column(name).type.ignores_padding and not self.original(name).type.padded:
            raise NotCarried(f"the target ignores trailing blanks, so values of {name} may collide")

    def refuse_shared(self) -> None:
        """Refuse what binds rows to each other, if some of them come from elsewhere."""
        if self.table.origin or self.table.owns:
            option = "origin" if self.table.origin else "owns"
            raise NotCarried(f"by `{option}`, others write the copy of {self.table.label} too")

    def refuse_extra_rows(self) -> None:
        self.refuse_shared()
        if self.table.deletes != "apply":
            raise NotCarried(f"the copy of {self.table.label} keeps deleted rows")
        if self.table.changed_at:
            raise NotCarried(
                f"by `changed_at`, the copy of {self.table.label} keeps a deleted row until the "
                "next full comparison"
            )

    def refuse_lagging(self) -> None:
        """Refuse to tie it to another table, which is drained more often."""
        if option := self.table.lags_by:
            raise NotCarried(f"by `{option}`, some changes to {self.table.label} arrive late")

    def refuse_as_parent(self) -> None:
        self.refuse_shared()
        self.refuse_lagging()
        if self.table.where:
            raise NotCarried(f"the `where` of {self.table.label} may leave a row's parent out")
        if not self.replica.plan.mode.unique:
            raise NotCarried(f"{self.table.label} has no key, so drains replace its rows")
