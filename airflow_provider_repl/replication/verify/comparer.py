"""Compares the table without locks, then looks again at the suspects under the lock."""

from collections import Counter, defaultdict
from collections.abc import Container, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice, starmap

from airflow_provider_repl.databases.transaction import TargetTransaction
from airflow_provider_repl.errors import BadRow, Busy
from airflow_provider_repl.model.catalog import Column, Row
from airflow_provider_repl.model.checksums import Total
from airflow_provider_repl.model.conditions import OneOf
from airflow_provider_repl.model.extract import Keying
from airflow_provider_repl.model.records import Chunk
from airflow_provider_repl.replication.table.comparison import Comparison, Part
from airflow_provider_repl.replication.table.replica import Replica
from airflow_provider_repl.replication.table.sides import Side
from airflow_provider_repl.replication.table.tokens import new_token
from airflow_provider_repl.replication.verify.results import Difference, Fault, Omission
from airflow_provider_repl.rows.batch import RowBatch, rows_of
from airflow_provider_repl.rows.row_hashes import KeySet, RowHashes, Suspect, hash_row
from airflow_provider_repl.rows.spool import spooled

Identity = tuple[str | None, ...]
SecondLook = Difference | Omission | None
"""Of a second look at a key. None means that its rows are equal."""

_KEYS_AT_ONCE = 250
_FEWEST, _MOST = 5000, 200_000
"""Suspects in one turn of the lock."""
_MOST_SCANS = 2
_TURNS = 3


class Comparer:
    """Reads one table on both sides, for `verify`."""

    def __init__(self, replica: Replica) -> None:
        self.replica = replica
        self.source, self.target = replica.link.source, replica.link.target
        self.extract, self.mapping = replica.extract, replica.mapping
        self.comparison = Comparison(replica)
        self.translator = self.comparison.translator
        self._logged = 0
        """How many keys the log held when it was last read."""

    def first_look(self, suspects: KeySet, begun: Sequence[Chunk] = ()) -> tuple[Total, Total]:
        """Total the source's rows and the target's, and add the keys that seem to differ.

        :param begun: the table's ranges, if other workers may have looked at them
        """
        comparison, on_source, on_target = self.comparison, Total(), Total()
        if not (ranges := begun or comparison.ranges()):
            with comparison.whole() as part:
                return self.look_at(part, suspects)
        for chunk in ranges:
            if found := chunk.findings:
                suspects.add(starmap(Suspect, found.suspects))
                ours, theirs = found.on_source, found.on_target
            else:
                ours, theirs = self.look_at(comparison.part(chunk), suspects)
            on_source, on_target = on_source + ours, on_target + theirs
        return on_source, on_target

    def look_at(self, part: Part, suspects: KeySet) -> tuple[Total, Total]:
        """Read the buckets whose checksums differ, and let their equal rows cancel out."""
        comparison = self.comparison
        tally = comparison.tally(part)
        if tally.is_equal:
            return tally.equal, tally.equal
        on_source, on_target = comparison.only(tally.differing)
        with RowHashes(self.translator.identity) as hashes:
            for chunk in part.on_source:
                with spooled(comparison.source.read(chunk, *on_source)) as lines:
                    for batch in self.translator.batches(lines, lambda key, _: hashes.suspect(key)):
                        hashes.enter(self._entries(batch), +1)
            for chunk in part.on_target:
                with spooled(comparison.target.read(chunk, *on_target)) as lines:
                    for batch in lines:
                        hashes.enter(self._entries(batch), -1)
            for batch_of_keys in hashes.suspects(_KEYS_AT_ONCE):
                suspects.add(batch_of_keys)
            return tally.equal + hashes.totals[+1], tally.equal + hashes.totals[-1]

    def unread(self) -> Counter[Omission]:
        """Count the rows that `first_look` passes over."""
        extract, mapping, counts = self.extract, self.mapping, Counter[Omission]()
        on_target = partial(self.target.reader.count, mapping.table)
        if extract.owned and mapping.owned:
            wanted = [each for each in extract.conditions if each is not extract.owned]
            ours = [each for each in mapping.scope if each is not mapping.owned]
            with self.source.reading(extract.table):
                not_owned = self.source.reader.count(extract.table, wanted, [extract.owned])
            counts[Omission.NOT_OWNED_ON_SOURCE] = not_owned
            counts[Omission.NOT_OWNED_ON_TARGET] = on_target(ours, [mapping.owned])
        if mapping.deleted_at:
            counts[Omission.KEPT_DELETES] = on_target(mapping.scope, mapping.visible)
        return +counts

    def _entries(self, batch: RowBatch) -> Iterator[tuple[Row, Row]]:
        for row in batch.rows():
            yield self.translator.key(row), self.translator.normalized(row)

    def confirm(self, batches: Iterable[Sequence[Suspect]]) -> Iterator[tuple[Suspect, SecondLook]]:
        """Look at each suspect again, under the lock.

        Each turn of the lock reads the whole log, so it takes as many suspects as that has keys.
        """
        remaining = chain.from_iterable(batches)
        while some := list(islice(remaining, min(max(_FEWEST, self._logged), _MOST))):
            yield from zip(some, self._confirm_in_turn([each.key for each in some]), strict=True)

    def _confirm_in_turn(self, suspects: Sequence[Row]) -> list[SecondLook]:
        """A target with no lock lets a drain come between, and says so afterwards."""
        for _ in range(_TURNS - 1):
            with suppress(Busy):
                return self._confirm(suspects)
        return self._confirm(suspects)

    def _confirm(self, suspects: Sequence[Row]) -> list[SecondLook]:
        """With no drain running, a key that differs and is not in the log differs for good."""
        translator, extract = self.translator, self.extract
        # With no key there is no index either, and every look-up would scan the table.
        scans = extract.keying is Keying.NONE and len(suspects) > _MOST_SCANS * _KEYS_AT_ONCE
        size = len(suspects) if scans else _KEYS_AT_ONCE
        outcomes: dict[Identity, SecondLook] = {}
        with self.target.begin([extract.id], new_token()) as transaction:
            with transaction.kept_alive():
                originals = self._originals(suspects)
            for start in range(0, len(suspects), size):
                outcomes |= self._look_again(transaction, suspects[start : start + size], originals)
            if any(isinstance(outcome, Difference) for outcome in outcomes.values()):
                self._logged = 0
                with transaction.kept_alive(), self.source.reading(extract.table):
                    for key in rows_of(self.replica.capturing.waiting_keys(extract)):
                        self._logged += 1
                        identity = translator.identity(translator.target_key(key))
                        if isinstance(outcomes.get(identity), Difference):
                            outcomes[identity] = Omission.WAITING
        return [outcomes[translator.identity(key)] for key in suspects]

    def _originals(self, keys: Sequence[Row]) -> dict[Identity, list[Row]]:
        """Find the source's keys that these stand for, if it can have them."""
        translator, extract = self.translator, self.extract
        if not extract.has_hashed_key:
            return {
                translator.identity(key): [translator.source_key(key)]
                for key in keys
                if translator.fits(key, "source")
            }
        # Only hashing every key again tells.
        wanted, found = set(map(translator.identity, keys)), defaultdict[Identity, list[Row]](list)
        with self.source.reading(extract.table):
            read = self.source.reader.read(extract.table, extract.key, extract.conditions)
            for key in rows_of(read):
                if (identity := translator.identity(translator.target_key(key))) in wanted:
                    found[identity] += [] if key in found[identity] else [key]
        return found

    def _look_again(
        self,
        transaction: TargetTransaction,
        keys: Sequence[Row],
        originals: Mapping[Identity, Sequence[Row]],
    ) -> dict[Identity, SecondLook]:
        translator, source, target = self.translator, self.comparison.source, self.comparison.target
        wanted = {translator.identity(key): key for key in keys}
        unfit: dict[Identity, str] = {}

        def reject(key: Row, error: BadRow) -> None:
            unfit[translator.identity(key)] = error.column or ""

        on_source = [key for identity in wanted for key in originals.get(identity, ())]
        on_target = [
            key
            for key in keys
            if translator.fits(translator.source_key(key), "target")
            or not translator.fits(key, "source")
        ]
        theirs = self._group(_look_up(target, self.mapping.key, on_target), wanted)
        with (
            transaction.kept_alive(),
            closing(_look_up(source, self.extract.key, on_source)) as rows,
        ):
            ours = self._group(translator.batches(rows, reject), wanted)
        return {
            identity: self._compare(key, ours[identity], theirs[identity], unfit.get(identity))
            for identity, key in wanted.items()
        }

    def _group(
        self, batches: Iterable[RowBatch], wanted: Container[Identity]
    ) -> dict[Identity, Counter[tuple[bytes, ...]]]:
        """Count the rows under each key, with each value reduced to a digest."""
        groups: dict[Identity, Counter[tuple[bytes, ...]]] = defaultdict(Counter)
        for batch in batches:
            for key, row in self._entries(batch):
                if (identity := self.translator.identity(key)) in wanted:
                    groups[identity][tuple(hash_row([value]) for value in row)] += 1
        return groups

    def _compare(
        self,
        key: Row,
        ours: Counter[tuple[bytes, ...]],
        theirs: Counter[tuple[bytes, ...]],
        unfit_column: str | None,
    ) -> SecondLook:
        named = self.translator.named(key)
        if unfit_column is not None:
            return Difference(Fault.DIFFERENT if theirs else Fault.MISSING, named, (unfit_column,))
        lacking, extra = ours - theirs, theirs - ours
        if lacking and extra:
            values = zip(self.translator.names, next(iter(lacking)), next(iter(extra)), strict=True)
            return Difference(Fault.DIFFERENT, named, tuple(n for n, a, b in values if a != b))
        if lacking:
            return Difference(Fault.MISSING, named)
        if extra:
            return (
                Difference(Fault.SURPLUS, named)
                if self.mapping.mode.removes
                else Omission.KEPT_DELETES
            )
        return None


def _look_up(
    side: Side, key: Sequence[Column], keys: Sequence[Row]
) -> Generator[RowBatch, None, None]:
    """Stream the rows with these keys or, if they are too many to list, all."""
    if keys:
        yield from side.read(Chunk(0), *([OneOf(key, keys)] if len(keys) <= _KEYS_AT_ONCE else []))
