"""Finds where a table and its copy differ, by checksums that each database computes itself.

Verify, resync, adopting a table and healing a gap all begin here. Where both sides put the keys in
the same order, a table is compared a range at a time, each on any worker. Otherwise it is compared
whole: each side goes through chunks of its own, and totals the same buckets of the key's hash.
"""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from math import gcd

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.catalog import Row
from airflow_provider_repl.model.checksums import (
    BUCKET_ROWS,
    EXACT_NUMBERS,
    Buckets,
    Field,
    Form,
    Recipe,
    Style,
    Total,
    fields_of,
)
from airflow_provider_repl.model.conditions import Bound, Condition, InBuckets, Pages
from airflow_provider_repl.model.records import Chunk, Task
from airflow_provider_repl.replication.table import partitions
from airflow_provider_repl.replication.table.replica import Replica
from airflow_provider_repl.replication.table.sides import Side
from airflow_provider_repl.rows.translation import Translator

log = logging.getLogger(__name__)

_CHUNKS_AT_ONCE = 16
"""In one query, of a table that is compared whole. Each query returns a sum for every bucket."""
_MOST_LISTED = 4000


@dataclass(frozen=True)
class Part:
    """The same rows on both sides, as the chunks in which each side reads them."""

    on_source: Sequence[Chunk]
    on_target: Sequence[Chunk]


@dataclass(frozen=True)
class Tally:
    """What the checksums say of a part."""

    equal: Total = Total()  # noqa: RUF009
    """Of the buckets that are equal."""
    differing: Buckets | None = None
    """None if all its rows are to be read: most of them differ, or they cannot be hashed."""

    @property
    def is_equal(self) -> bool:
        return self.differing is not None and not self.differing.labels


class Comparison:
    """Sets one table beside its copy, or only some of its partitions."""

    def __init__(self, replica: Replica, within: Sequence[Bound] = ()) -> None:
        link, self.replica, self._within = replica.link, replica, tuple(within)
        self.source = Side.of_source(link.source, replica.extract)
        self.target = Side.of_target(link.target, replica.mapping)
        self.translator = Translator(replica.plan, replica.mapping)
        if within:
            on_source, on_target = partitions.conditions(replica, within)
            self.source = replace(self.source, within=[on_source])
            self.target = replace(self.target, within=[on_target])

    def ranges(self) -> list[Chunk] | None:
        """Cut the table where both sides can. None if it must be compared whole."""
        replica, source = self.replica, self.source
        alike = all(partitions.keeps_order(replica, column) for column in source.key)
        if not (alike and self.target.key and source.follows_key()):
            return None
        chunks = source.measured(source.cut(replica.link.pipeline.chunk_rows))
        # No row of the target lies at a key that it cannot hold, so the next range takes over.
        chunks = [c for c in chunks if not c.upto or self.translator.fits(c.upto, "target")]
        starts = [None, *(chunk.upto for chunk in chunks)]
        return [
            replace(chunk, number=n, after=starts[n], task=Task.COMPARE, within=self._within)
            for n, chunk in enumerate(chunks)
        ]

    def part(self, chunk: Chunk) -> Part:
        """Find one of `ranges` on the target too."""
        after, upto = map(self._on_target, (chunk.after, chunk.upto))
        return Part([chunk], [replace(chunk, after=after, upto=upto)])

    def _on_target(self, key: Row | None) -> Row | None:
        return key and self.translator.target_key(key)

    @contextmanager
    def whole(self, *, by_pages: bool = True) -> Iterator[Part]:
        """:param by_pages: whether the source may be cut so"""
        source, target, rows = self.source, self.target, self.replica.link.pipeline.chunk_rows
        with source.unmoved(), target.unmoved():
            on_source = source.measured(source.cut(rows, by_pages=by_pages))
            yield Part(on_source, target.cut(rows, by_pages=True) if on_source[1:] else [Chunk(0)])

    def tally(self, part: Part) -> Tally:
        if not self.recipes:
            return Tally()
        on_source, on_target = _merged(part.on_source), _merged(part.on_target)
        buckets = bucket_count(on_source[0].size)
        try:
            with ThreadPoolExecutor(1) as meanwhile:
                coming = meanwhile.submit(self.target.sums, on_target, self.recipes[1], buckets)
                ours, theirs = (
                    self.source.sums(on_source, self.recipes[0], buckets),
                    coming.result(),
                )
        except PermanentError as error:
            # A server in FIPS mode has no MD5, say. Any other cause fails the rows' query too.
            label, self.recipes = self.replica.table.label, None
            log.warning("%s: no checksums, so every row is read: %s", label, error)
            return Tally()
        labels = {*ours, *theirs}
        differing = {label for label in labels if ours.get(label) != theirs.get(label)}
        if len(differing) > min(len(labels) / 2, _MOST_LISTED):
            return Tally()
        equal = sum((ours[label] for label in labels - differing), Total())
        return Tally(equal, Buckets(buckets, tuple(sorted(differing))))

    def only(self, buckets: Buckets | None) -> tuple[list[Condition], list[Condition]]:
        """Choose the rows of these buckets, on the source and on the target."""
        if buckets is None:
            return [], []
        assert self.recipes
        return [InBuckets(self.recipes[0], buckets)], [InBuckets(self.recipes[1], buckets)]

    @cached_property
    def recipes(self) -> tuple[Recipe, Recipe] | None:
        """The source's and the target's. None if either cannot spell every column."""
        plan, mapping = self.replica.plan, self.replica.mapping
        if plan.extract.has_hashed:  # the key never goes to a database
            return None
        here, there = (side.database.reader.checksums for side in (self.source, self.target))
        columns = list(zip(self.source.columns, self.target.columns, strict=True))
        pairs: list[tuple[Field, Field]] = []
        if (
            here.native
            and here.native == there.native
            and all(b.type.same_as(a.type) for a, b in columns)
        ):
            style = Style.NATIVE
            pairs = [(Field(a, Form.TEXT), Field(b, Form.TEXT)) for a, b in columns]
        else:
            style = Style.DIGESTED if here.short_strings or there.short_strings else Style.QUOTED
            for source, target in columns:
                pair = fields_of(source, target, key=source in plan.extract.key)
                if not (pair and here.spells(pair[0]) and there.spells(pair[1])):
                    return None
                pairs.append(pair)
        key = [pair for pair in pairs if pair[1].column in mapping.key and self._sorts_rows(pair)]
        by_value = len(key) == 1 and all(each.column.type.kind in EXACT_NUMBERS for each in key[0])

        def recipe(side: int, mark: str) -> Recipe:
            fields, keyed = (tuple(pair[side] for pair in some) for some in (pairs, key))
            return Recipe(
                style, fields, keyed, by_value, not (here.has_md5 and there.has_md5), mark
            )

        return recipe(0, "source"), recipe(1, "target")

    def _sorts_rows(self, pair: tuple[Field, Field]) -> bool:
        """Whether a column of the key may choose the bucket.

        Rows with no key are replaced along with all that are equal, so those must share theirs.
        """
        if self.replica.mapping.mode.unique:
            return True
        types = [field.column.type for field in pair]
        return not any(type_.loose or type_.ignores_padding or type_.large for type_ in types)


def bucket_count(rows: int) -> int:
    """A factor in common with a sequence's step would leave most buckets empty."""
    return next(n for n in count(rows // BUCKET_ROWS) if gcd(n, 210) == 1)


def _merged(chunks: Sequence[Chunk]) -> list[Chunk]:
    merged = []
    for start in range(0, len(chunks), _CHUNKS_AT_ONCE):
        some = chunks[start : start + _CHUNKS_AT_ONCE]
        first, last, size = some[0], some[-1], sum(chunk.size for chunk in some)
        pages = first.pages and last.pages and Pages(first.pages.first, last.pages.end)
        merged.append(replace(first, upto=last.upto, pages=pages, size=size))
    return merged
