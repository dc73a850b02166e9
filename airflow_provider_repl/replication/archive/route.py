"""Where an archived table's rows come from and go to, and when they must not go."""

from dataclasses import dataclass, replace

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.advice import refuse
from airflow_provider_repl.model.catalog import ForeignKey, Name, Relation
from airflow_provider_repl.model.conditions import Verbatim
from airflow_provider_repl.model.digest import digest
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.fitting import map_onto
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.modes import Append
from airflow_provider_repl.model.plan import TablePlan
from airflow_provider_repl.model.state import Phase, State
from airflow_provider_repl.model.types import Kind
from airflow_provider_repl.pipeline import ArchiveTable
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table import ddl, fingerprints
from airflow_provider_repl.replication.table.extracts import read_extract
from airflow_provider_repl.replication.table.locking import locked
from airflow_provider_repl.replication.table.planning import Destination, plan_table
from airflow_provider_repl.replication.table.preparation import Preparation


def archive_id(link: Link, table: ArchiveTable) -> str:
    """It differs from the id of a mirror of the same table."""
    return digest(["archive", link.names.table_id(table)], 12)


@dataclass(frozen=True)
class Route:
    """One archive: the table that it empties, and the one that it fills."""

    link: Link
    table: ArchiveTable
    plan: TablePlan
    referrers: list[ForeignKey]
    """The source's foreign keys to this table."""

    @classmethod
    def of(cls, link: Link, table: ArchiveTable) -> "Route":
        extract = replace(read_extract(link, table), id=archive_id(link, table))
        keys = link.source.catalog.foreign_keys([extract.table])
        referrers = [key for key in keys if key.parent == extract.table]
        return cls(link, table, plan_table(link, table, extract), referrers)

    @property
    def extract(self) -> Extract:
        return self.plan.extract

    @property
    def id(self) -> str:
        return self.extract.id

    def count(self) -> int:
        return self.link.source.reader.count(self.extract.table, [Verbatim(self.table.move_where)])

    def check(self) -> None:
        link, label = self.link, self.table.label
        for key in self.referrers:
            if key.cascades:
                raise PermanentError(
                    f"{label}: deleting its rows would cascade through {key.name} to {key.child}, "
                    "without a copy. Remove that foreign key's ON DELETE action."
                )
        destination = Destination.of(link, self.table)
        advice = link.source.archiver.advise(self.extract) + link.target.advise(destination.name)
        refuse(label, advice)
        for risk in link.target.advise_on_durability(destination.name):
            raise PermanentError(
                f"{label}: {risk.problem}, and archived rows have no other copy. {risk.remedy}"
            )
        link.source.archiver.try_taking(self.extract, self.table.move_where, self.referrers)
        states = link.target.store.states()
        self._preparation.refuse_destination(destination, states.values())
        if destination.relation and self.id not in states:
            self._map_onto(destination.relation)

    def prepare(self) -> tuple[State, TableMapping]:
        """Create or align the target's table and its journal, which must be settled."""
        link, target, destination = (
            self.link,
            self.link.target,
            Destination.of(self.link, self.table),
        )
        target.definitions.create_schema()
        target.store.create()
        known = target.store.states([self.id]).get(self.id)
        if destination.relation is None:
            relation = self._create(destination.name)
        elif known and known.fingerprint and known.target == destination.name:
            relation = ddl.align(target, destination.name, self.plan, known.fingerprint)
        else:
            relation = destination.relation
        mapping = self._map_onto(relation)
        if self.table.copy_indexes:
            ddl.copy_indexes(target, self.extract, mapping)

        target.journal.provide(mapping, renew=bool(known and known.layout != mapping.layout))
        with locked(link, [self.id]) as states:
            state = self._preparation.new_state(destination)
            if known := states.get(self.id):
                state.tokens, state.journal = known.tokens, known.journal
            state.phase, state.layout = Phase.READY, mapping.layout
            state.fingerprint = fingerprints.take(self.plan, "", {})
            (target.store.save if known else target.store.add)(state)
        return state, mapping

    def _create(self, name: Name) -> Relation:
        target = self.link.target
        relation = ddl.create(target, name, self.plan)
        try:
            self._map_onto(relation)
        except PermanentError:
            # It would be refused even after `types` is corrected. A shared one may be in use.
            if self._preparation.share is None:
                target.definitions.drop_table(name)
            raise
        return relation

    @property
    def _preparation(self) -> Preparation:
        return Preparation(self.link, self.plan)

    def _map_onto(self, relation: Relation) -> TableMapping:
        mapping = map_onto(self.plan, relation)
        for wanted, column in zip(self.plan.line, mapping.columns, strict=True):
            unseen = column.type.kind is Kind.OTHER and not column.type.same_as(wanted.source.type)
            if unseen or (column.generated and not wanted.source.generated):
                raise PermanentError(
                    f"{self.table.label}: column {column.name} of {relation.name} may not keep "
                    f"the values that the source loses. Make it a plain {wanted.source.type.sql}."
                )
        unique = mapping.mode.unique and mapping.has_key
        return replace(mapping, mode=Append(unique))
