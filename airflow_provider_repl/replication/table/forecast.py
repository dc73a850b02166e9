"""The target's table as install would leave it, worked out without touching it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Column, Index, Relation
from airflow_provider_repl.model.extract import Extract
from airflow_provider_repl.model.fitting import map_onto
from airflow_provider_repl.model.mapping import TableMapping
from airflow_provider_repl.model.plan import PlannedColumn, TablePlan
from airflow_provider_repl.model.state import State
from airflow_provider_repl.model.types import Type
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.table.planning import Destination
from airflow_provider_repl.replication.table.preparation import Preparation
from airflow_provider_repl.rows.conversion import Unfit, converter


@dataclass(frozen=True)
class Forecast:
    """What `check` and the preflight judge, in place of a table that may not exist yet."""

    plan: TablePlan
    mapping: TableMapping
    exists: bool
    unforeseen: tuple[str, ...]
    """Columns still to be made, whose types the target cannot tell. The source's stand in."""
    provided: tuple[str, ...]
    """Columns whose enums install, or the next drain, gives the source's labels."""

    @classmethod
    def of(
        cls, preparation: Preparation, destination: Destination, state: State | None
    ) -> "Forecast":
        """:raises PermanentError: with what install would refuse"""
        plan = preparation.plan
        relation = destination.relation
        coming: Iterable[PlannedColumn] = ()
        provided: list[str] = []
        if relation is None:
            key = tuple(wanted.name for wanted in plan.primary_key)
            indexes = (Index("", key, unique=True, primary=True),) if key else ()
            relation, coming = Relation(destination.name, (), indexes), plan.columns
        elif state and (state.known):
            coming = plan.missing(relation)
            known = state.fingerprint.columns if state.fingerprint else {}
            for wanted in plan.line:
                old, column = known.get(wanted.source.name), plan.find(wanted, relation)
                if old and column and old.type.labels != wanted.source.type.labels:
                    provided += [] if wanted.chosen else [column.name]
                remasked = old and bool(old.hashed_under) != wanted.source.hashed
                if old and column and (old.chosen != wanted.chosen or remasked):
                    relation = _retyped(relation, column, _foresee(preparation, wanted))
        provided += [wanted.name for wanted in coming if not wanted.chosen]
        types = {wanted: _foresee(preparation, wanted) for wanted in coming}
        added = [
            Column(wanted.name, type_ or wanted.source.type, plan.mode.appends or not wanted.key)
            for wanted, type_ in types.items()
        ]
        relation = replace(relation, columns=(*relation.columns, *added))
        mapping = map_onto(plan, relation)
        _refuse_origin(plan, mapping)
        unforeseen = tuple(wanted.name for wanted, type_ in types.items() if type_ is None)
        exists = bool(destination.relation)
        return cls(plan, mapping, exists, unforeseen, tuple(provided))

    @property
    def table(self) -> Table:
        return self.plan.table

    @property
    def extract(self) -> Extract:
        return self.plan.extract

    def pairs(self) -> Iterator[tuple[PlannedColumn, Column]]:
        """Each of the source's columns, with the target's."""
        ours = self.plan.from_source
        return zip(ours, self.mapping.columns, strict=False)


def _refuse_origin(plan: TablePlan, mapping: TableMapping) -> None:
    """Every row gets these values, so one that does not fit would make each a bad row."""
    for wanted, (column, value) in zip(plan.origin, mapping.origin, strict=True):
        convert = converter(replace(wanted.source.type, length=None), column.type, key=True) or str
        try:
            convert(value)
        except Unfit as why:
            raise PermanentError(
                f"{plan.table.label}: column {column.name} of {mapping.table} cannot hold its "
                f"`origin`: {why}. Change the value, or the column."
            ) from None


def _retyped(relation: Relation, column: Column, type_: Type | None) -> Relation:
    new = replace(column, type=type_ or column.type)
    return replace(relation, columns=tuple(new if c == column else c for c in relation.columns))


def _foresee(preparation: Preparation, wanted: PlannedColumn) -> Type | None:
    definitions, source = preparation.link.target.definitions, wanted.source
    sql = wanted.chosen or definitions.column_type(source.type, key=wanted.key)
    try:
        return definitions.foresee(sql)
    except PermanentError as error:
        if not wanted.chosen:
            return definitions.foresee_provided(source.type)
        raise PermanentError(
            f"types gives column {source.name} the type {sql}, which the target refuses: "
            f"{str(error).removesuffix('.')}. Correct it."
        ) from None
