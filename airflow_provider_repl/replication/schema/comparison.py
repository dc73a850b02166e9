"""Compares the source's schema with the target's. It changes nothing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from airflow_provider_repl.databases.dialects import schema_reader, schema_writer
from airflow_provider_repl.databases.schema import Statement
from airflow_provider_repl.databases.target import Ability
from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.schema import (
    Check,
    Comment,
    Default,
    Identity,
    IndexObject,
    NotCarried,
    NotNull,
    OfColumn,
    Other,
    Ownership,
    PrimaryKey,
    Reference,
    SchemaObject,
    SequenceObject,
    Unique,
)
from airflow_provider_repl.pipeline import Table
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.schema.carrier import Carrier
from airflow_provider_repl.replication.schema.copies import Copy
from airflow_provider_repl.replication.schema.obstacles import refuse_unmet
from airflow_provider_repl.replication.schema.plan import Leftover, SchemaPlan, Step

# Each may need those before it. MySQL forgets a column's default when it gets a comment.
_ORDER = (
    *(SequenceObject, NotNull, Identity, Ownership, PrimaryKey, Unique, IndexObject),
    *(Check, Reference, Comment, Default, Other),
)
_OUR_OWN = re.compile(r"(?i)repl_(captures|\w*[0-9a-f]{12}\w*)(\(.*\))?")


def plan_schema(link: Link, tables: Sequence[Table] | None = None) -> SchemaPlan:
    """Say what `schema` would still add to the target, and what it leaves to a person.

    :param tables: only these, with the sequences that they use. By default all of the pipeline's,
        and whatever else their schemas hold.
    """
    link.target.require(Ability.MIGRATING, "`schema`", "Migrate to a database.")
    return _Comparison(link, link.pipeline.tables if tables is None else tables).run()


class _Comparison:
    """Goes through the source's objects once, and files each as done, a step or a leftover."""

    def __init__(self, link: Link, tables: Sequence[Table]) -> None:
        self.link, self.tables = link, tables
        self.source = schema_reader(link.endpoints[0], link.source)
        self.writer = schema_writer(link.endpoints[1], link.target)
        self.plan = SchemaPlan(preamble=self.writer.preamble())
        self.is_whole = set(tables) == set(link.pipeline.tables)
        self.copies = dict(self._copies())
        self.carrier = Carrier(link, self.writer, self.copies, self._used_sequence)
        self.found = {each.slot: each for each in self._read_target()}
        """What the target has."""
        self.on_table: dict[Name, list[SchemaObject]] = defaultdict(list)
        for each in self.found.values():
            self.on_table[each.owner].append(each)
        self.provided: dict[tuple[str, Name, str], SchemaObject] = {}
        """What it has of the source's, or will have."""
        self.claimed: set[tuple[str, Name, str]] = set()
        """The slots that some object of the source accounts for."""
        self.sequences: dict[str, list[SchemaObject]] = {}
        self.judged: set[SchemaObject] = set()
        self.carried: set[SchemaObject] = set()
        """Of the source. A slot cannot tell, as two schemas may have a name in common."""
        self.not_nulls: dict[Name, list[str]] = defaultdict(list)

    def run(self) -> SchemaPlan:
        originals = [each for each in self._read_source() if self._matters(each)]
        self.claimed = {self.carrier.placed(each).slot for each in originals}
        for kind in _ORDER:
            for original in originals:
                if type(original) is kind:
                    self._judge(original)
            self._add_not_nulls()
        self._list_surplus()
        return self.plan

    # Reading

    def _copies(self) -> Iterator[tuple[Name, Copy]]:
        """Those that were not chosen may still be parents."""
        for table in self.link.pipeline.tables:
            try:
                copy = Copy.of(self.link, table)
                if copy.columns:
                    yield copy.source.name, copy
            except (NotCarried, PermanentError) as why:
                if table in self.tables:
                    self.plan.leftovers.append(Leftover(f"table {table.label}", str(why)))

    def _read_source(self) -> Iterator[SchemaObject]:
        chosen = [name for name, copy in self.copies.items() if copy.table in self.tables]
        for schema in sorted({name.schema for name in chosen}):
            yield from self.source.of_tables(schema, [n.name for n in chosen if n.schema == schema])
            if self.is_whole:
                yield from self._sequences_in(schema)
                yield from self._rest_of(schema)

    def _rest_of(self, schema: str) -> Iterator[SchemaObject]:
        link = self.link
        known = {name.name.casefold() for name in link.target.store.names}
        for table in link.pipeline.tables:
            if link.names.source_schema(table) == schema:
                known.add(table.name.casefold())
        for each in self.source.rest(schema):
            if getattr(each, "what", None) != "table" or each.name.casefold() not in known:
                yield each

    def _sequences_in(self, schema: str) -> list[SchemaObject]:
        if schema not in self.sequences:
            self.sequences[schema] = list(self.source.sequences(schema))
        return self.sequences[schema]

    def _read_target(self) -> Iterable[SchemaObject]:
        reader, schema = (
            schema_reader(self.link.endpoints[1], self.link.target),
            self.link.target.schema,
        )
        return chain(
            reader.of_tables(schema, [copy.target.name for copy in self.copies.values()]),
            reader.sequences(schema),
            reader.rest(schema) if self.is_whole and self.carrier.same_dialect else (),
        )

    def _matters(self, original: SchemaObject) -> bool:
        """Our own objects do not, nor does what belongs to an excluded column alone."""
        if isinstance(original, OfColumn) or getattr(original, "on", None) == "column":
            return original.name in self.copies[original.owner].columns
        return not _OUR_OWN.fullmatch(original.name)

    # Judging

    def _judge(self, original: SchemaObject) -> None:
        if original in self.judged:
            return
        self.judged.add(original)
        try:
            if isinstance(original, Other):
                self._compare_text(original)
            elif carried := self.carrier.carried(original):
                for wanted in self.writer.adapt(carried):
                    self._provide(original, wanted)
        except NotCarried as why:
            self.plan.leftovers.append(Leftover(original.title, str(why), original.text))

    def _used_sequence(self, name: Name) -> Name:
        for each in self._sequences_in(name.schema):
            if isinstance(each, SequenceObject) and each.owner == name:
                self._judge(each)
                if each in self.carried:
                    return self.carrier.placed(each).owner
        raise NotCarried(f"it needs the sequence {name}, which is not carried")

    def _compare_text(self, original: Other) -> None:
        found = self.found.get(self.carrier.placed(original).slot)
        if not (found and self.carrier.same_dialect):
            raise NotCarried(original.why)
        if not original.text:
            raise NotCarried("the target has one of this name, but the two cannot be compared")
        if found.text != original.text:
            raise NotCarried("the target has one of this name, with another definition")

    def _provide(self, original: SchemaObject, wanted: SchemaObject) -> None:
        if isinstance(wanted, Other):
            title = replace(wanted, owner=original.owner, name=original.name).title
            self.plan.leftovers.append(Leftover(title, wanted.why, original.text))
            return
        if wanted.slot in self.provided:
            raise NotCarried("another object of the source has the same name on the target")
        self.claimed.add(wanted.slot)
        found = self.found.get(wanted.slot)
        if found and not self._has_begun(wanted, found):
            raise NotCarried(self._differs(found))
        if found and type(found) is type(wanted) and (found.valid or not wanted.valid):
            self._step(wanted, self._twin_removal(wanted))
        elif found or not self._adopt(original, wanted):
            self._add(original, wanted, found)
        self.provided[wanted.slot] = wanted
        self.carried.add(original)

    def _has_begun(self, wanted: SchemaObject, found: SchemaObject) -> bool:
        """Whether `found` is the object, or what a run that was cut short has left of it."""
        if isinstance(wanted, Unique) and type(found) is IndexObject:
            wanted = wanted.index
        return self.writer.is_same(wanted, found)

    def _differs(self, found: SchemaObject) -> str:
        removal = self.writer.removal(found)
        remedy = f". To have it replaced, run: {removal.sql};" if removal else ""
        definition = " ".join(found.text.split())
        return f"the target has it with another definition{definition and ': '}{definition}{remedy}"

    def _adopt(self, original: SchemaObject, wanted: SchemaObject) -> bool:
        """Make do with the same object under another name, so that it gets no twin."""
        if not isinstance(wanted, IndexObject | Check | Reference):
            return False
        for found in self.on_table[wanted.owner]:
            if found.slot in self.claimed or not (
                found.valid and self.writer.is_same(wanted, found)
            ):
                continue
            self.claimed.add(found.slot)
            made_by_us = (
                isinstance(found, PrimaryKey) and self.copies[original.owner].replica.state.created
            )
            if isinstance(found, IndexObject) and (made_by_us or _OUR_OWN.fullmatch(found.name)):
                self._step(wanted, self.writer.renaming(found, wanted.name))
            elif not wanted.anonymous:
                raise NotCarried(f"the target has it under the name {found.name}")
            return True
        return False

    def _add(
        self, original: SchemaObject, wanted: SchemaObject, begun: SchemaObject | None
    ) -> None:
        refuse_unmet(original, wanted, self.copies, self.writer)
        if isinstance(wanted, NotNull):
            self.not_nulls[wanted.owner].append(wanted.name)
            return
        if isinstance(wanted, Comment) and wanted.on not in ("table", "column"):
            spaces = ("constraint", "index") if wanted.on == "constraint" else (wanted.on,)
            if not any((space, wanted.owner, wanted.name) in self.provided for space in spaces):
                raise NotCarried(f"its {wanted.on} is not carried")
        if isinstance(wanted, Reference):
            self._refuse_unkeyed(wanted)
        if self._is_the_key(wanted):
            return
        addition, removal = self.writer.addition(wanted, begun), self._twin_removal(wanted)
        self._step(wanted, addition + removal if self.writer.allows_twins else removal + addition)

    def _is_the_key(self, wanted: SchemaObject) -> bool:
        """`install` makes a primary key of a unique one, if the source has nothing better."""
        return not self.writer.allows_twins and any(
            isinstance(found, PrimaryKey) and found.columns == getattr(wanted, "columns", None)
            for found in self.on_table[wanted.owner]
            if isinstance(wanted, IndexObject)
        )

    def _refuse_unkeyed(self, wanted: Reference) -> None:
        for each in chain(self.on_table[wanted.parent], self.provided.values()):
            is_key = isinstance(each, IndexObject) and each.unique and each.owner == wanted.parent
            if is_key and set(getattr(each, "columns", None) or ()) == set(wanted.parent_columns):
                return
        raise NotCarried("the unique key that it refers to is not carried")

    def _twin_removal(self, wanted: SchemaObject) -> list[Statement]:
        """Drop the plain index that `copy_indexes` made over the same columns."""
        twins = [
            found
            for found in self.on_table[wanted.owner]
            if isinstance(wanted, IndexObject) and type(found) is IndexObject
            if found.slot not in self.claimed and _OUR_OWN.fullmatch(found.name)
            if wanted.columns and found.columns == wanted.columns
        ]
        self.claimed |= {twin.slot for twin in twins}
        return list(filter(None, map(self.writer.removal, twins)))

    def _add_not_nulls(self) -> None:
        for table, (first, *others) in self.not_nulls.items():
            wanted = NotNull(owner=table, name=first, also=tuple(others))
            try:
                self._step(wanted, self.writer.addition(wanted, None))
            except NotCarried as why:
                self.plan.leftovers.append(Leftover(wanted.title, str(why)))
        self.not_nulls.clear()

    def _step(self, wanted: SchemaObject, statements: list[Statement]) -> None:
        if statements:
            self.plan.steps.append(Step(wanted, statements))

    def _list_surplus(self) -> None:
        """List what can refuse the source's rows, as after the source has dropped a constraint."""
        for copy in (copy for copy in self.copies.values() if copy.table in self.tables):
            mapping = copy.replica.mapping
            free = {c.name for c in copy.columns.values()} - {c.name for c in mapping.key}
            for found in self.on_table[copy.target]:
                binds = (
                    found.name in free
                    if isinstance(found, NotNull)
                    else getattr(found, "unique", True)
                )
                removal = binds and found.slot not in self.claimed and self.writer.removal(found)
                if removal:
                    why = "only the target has it, so it may refuse rows. To drop it, run"
                    self.plan.leftovers.append(
                        Leftover(found.title, f"{why}: {removal.sql};", found.text)
                    )
