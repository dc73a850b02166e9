"""Gives the source's objects the target's names and SQL."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from airflow_provider_repl.databases.dialects import schema_interpreter
from airflow_provider_repl.databases.schema import SchemaWriter
from airflow_provider_repl.model.catalog import Column, Name
from airflow_provider_repl.model.schema import (
    Check,
    Comment,
    Default,
    Identity,
    IndexObject,
    NotCarried,
    OfColumn,
    Other,
    Ownership,
    Reference,
    SchemaObject,
)
from airflow_provider_repl.model.terms import NULL, Term, constant, family
from airflow_provider_repl.model.types import Kind
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.schema.copies import Copy

_SEES_NULL = ("is null", "coalesce", "if")


class Carrier:
    """Turns an object of the source into the one that means the same on the target, or refuses."""

    def __init__(
        self,
        link: Link,
        writer: SchemaWriter,
        copies: Mapping[Name, Copy],
        sequence: Callable[[Name], Name],
    ) -> None:
        """:param sequence: provides for a sequence that is used, and gives its target's name"""
        self._link, self._writer, self._copies, self._sequence = link, writer, copies, sequence
        self._interpreter = schema_interpreter(link.endpoints[0], link.source)
        self.same_dialect = link.endpoints[0].dialect == link.endpoints[1].dialect

    def placed(self, original: SchemaObject) -> SchemaObject:
        """Change only its owner and its name, which tells its slot on the target."""
        copy, name = self._copies.get(original.owner), self._link.names.carried(original.name)
        if copy is None or getattr(original, "what", None) == "table":
            return replace(original, owner=Name(self._link.target.schema, name), name=name)
        on = original.on if isinstance(original, Comment) else None
        if isinstance(original, OfColumn) or on == "column":
            name = copy.column(original.name).name
        elif on == "table" or (
            isinstance(original, Other) and original.name == original.owner.name
        ):
            name = copy.target.name
        return replace(original, owner=copy.target, name=name)

    def carried(self, original: SchemaObject) -> SchemaObject | None:
        """Return None for a default that is NULL, which is the same as having none."""
        wanted, copy = self.placed(original), self._copies.get(original.owner)
        if not self._link.target.catalog.name_fits(wanted.name):
            raise NotCarried("its name is too long for the target")
        match original:
            case _ if copy is None:
                return wanted
            case Default():
                sql = self._default(copy, original)
                return (
                    Default(owner=wanted.owner, name=wanted.name, expression=sql) if sql else None
                )
            case Identity():
                original = replace(original, sequence=self._link.names.carried(original.sequence))
            case Ownership():
                original = replace(original, sequence=self._sequence(original.sequence))
            case Reference():
                original = self._reference(original)
            case IndexObject() if not self.same_dialect:
                original = self._portable(copy, original)
        spelled = partial(self._expression, copy, is_condition=isinstance(original, Check))
        mapped = original.mapped(lambda name: copy.column(name).name, spelled)
        return replace(mapped, owner=wanted.owner, name=wanted.name)

    def _reference(self, original: Reference) -> Reference:
        parent = self._copies.get(original.parent)
        if parent is None:
            raise NotCarried(f"{original.parent} is not a loaded mirror of this pipeline")
        referred = tuple(parent.column(name).name for name in original.parent_columns)
        return replace(original, parent=parent.target, parent_columns=referred)

    def _portable(self, copy: Copy, index: IndexObject) -> IndexObject:
        if index.method or index.included or any(p.options or p.nulls_turned for p in index.parts):
            raise NotCarried("its method, options or included columns are the source's own")
        if not index.unique:
            return replace(index, storage="")
        nullable = [not p.column or copy.original(p.column).nullable for p in index.parts]
        alike = index.nulls.equivalents(nullable)
        if rule := next((rule for rule in self._writer.null_rules if rule in alike), None):
            return replace(index, nulls=rule, storage="")
        raise NotCarried("the target has another rule for NULLs in a unique key")

    def _default(self, copy: Copy, default: Default) -> str | None:
        if self.same_dialect:
            return self._expression(copy, default.expression)
        into = copy.original(default.name)
        term = self._interpreter.meaning(default.expression, copy.source, into)
        if term == NULL:
            return None
        self._alike(copy, into)
        return self._spelled(copy, term)

    def _expression(self, copy: Copy, sql: str, *, is_condition: bool = False) -> str:
        if self.same_dialect:
            return self._spelled(copy, self._interpreter.verbatim(sql, copy.source))
        term = self._interpreter.meaning(sql, copy.source)
        if is_condition and not term.is_condition:
            term = Term("=", (term, constant(Kind.BOOLEAN, "t")))
        for seeing in (each for each in term.walk() if each.op in _SEES_NULL):
            for column in filter(None, (each.column for each in seeing.walk())):
                if copy.loses_empty(column.name):
                    raise NotCarried(f"an empty {column.name} is NULL on the target")
        return self._spelled(copy, term)

    def _spelled(self, copy: Copy, term: Term) -> str:
        return self._writer.spell(term.mapped(partial(self._alike, copy), self._sequence))

    def _alike(self, copy: Copy, original: Column) -> Column:
        """Return the target's column, if an expression finds the same values there."""
        column = copy.column(original.name)
        ours, theirs = original.type, column.type
        chosen = any(c.chosen and c.source == original for c in copy.replica.plan.line)
        # A value that is no integer is refused by name; any other type may round it.
        exact = theirs.holds(ours) or theirs.kind is Kind.INTEGER
        if chosen and not (exact and family(theirs.kind) is family(ours.kind)):
            raise NotCarried(f"`types` gives column {original.name} other values on the target")
        copy.refuse_other_collation(original.name)
        return column
