"""Makes each of the target's sequences go on from where the source's stands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from airflow_provider_repl.databases.dialects import open_counters
from airflow_provider_repl.model.advice import Advice
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.cutover import Counter
from airflow_provider_repl.pipeline import match_name
from airflow_provider_repl.replication.cutover import report
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.table.replica import Replica


@dataclass(frozen=True)
class Pairing:
    """A sequence of the source, and those that take its place on the target."""

    source: Counter
    targets: tuple[Counter, ...]


def pair(link: Link, replicas: Sequence[Replica]) -> tuple[list[Pairing], list[Advice]]:
    """Pair sequences by the columns that they fill, or else by name, and say what is amiss.

    One that fills only columns which stay behind needs no counterpart. But unless it is an
    identity's, the application may draw from it too, so one that it has is set.
    """
    source = open_counters(link.endpoints[0], link.source)
    target = open_counters(link.endpoints[1], link.target)
    assert source
    columns = {
        (replica.extract.table, ours.name): (replica.mapping.table, theirs.name)
        for replica in replicas
        for ours, theirs in zip(replica.extract.columns, replica.mapping.columns, strict=False)
    }
    schemas = sorted({table.schema for table, _ in columns})
    present = target.find([link.target.schema]) if target else []
    filling = {column: each for each in present for column in each.feeds}
    named = {each.name.name: each for each in present if not each.identity}

    def namesake(counter: Counter) -> Counter | None:
        name = not counter.identity and match_name(link.names.carried(counter.name.name), named)
        return named[name] if name else None

    wanted, advice = [], list(filter(None, map(source.advise_on_finding, schemas)))
    behind = []
    for each in source.find(schemas):
        if not each.feeds or columns.keys() & set(each.feeds) or namesake(each):
            wanted.append(each)
        elif not each.identity:
            behind.append(str(each))
    if behind:
        problem = f"these sequences stay behind with the columns they fill: {', '.join(behind)}"
        advice.append(Advice(problem, "If the application draws from one, the target needs it."))
    positions = source.positions(wanted)
    if target is None:
        remedy = "Give it its counterpart by hand, from the position in the report."
        advice += [Advice(f"sequence {each} is not set on this target", remedy) for each in wanted]
        return [Pairing(each, ()) for each in wanted], advice

    pairings = []
    for each in wanted:
        found = [filling[columns[c]] for c in each.feeds if columns.get(c) in filling]
        found += filter(None, [namesake(each)])
        pairings.append(Pairing(each, tuple(dict.fromkeys(found))))
        advice += _on_pairing(pairings[-1], positions[each])
    paired = dict.fromkeys(each for pairing in pairings for each in pairing.targets)
    target.positions(list(paired))  # which raises if they cannot be read
    advice += filter(None, map(target.advise, paired))
    advice += [
        Advice(
            f"the target fills {table}.{name} from a sequence that continues none of the source's",
            "Unless it is past the column's values already, set it by hand after the cutover.",
        )
        for table, name in columns.values()
        if (table, name) in filling and filling[table, name] not in paired
    ]
    return pairings, advice


def _on_pairing(pairing: Pairing, position: int) -> Iterator[Advice]:
    ours = pairing.source
    if not pairing.targets:
        what = "identity column" if ours.identity else "sequence"
        remedy = "Create it, as `airflow-repl schema` does."
        yield Advice(f"the target has no counterpart of {what} {ours}", remedy, blocking=True)
    for theirs in pairing.targets:
        if not theirs.low <= position <= theirs.high:
            problem = f"the target's sequence {theirs} cannot go on from {position}"
            yield Advice(problem, "Widen its type or its bounds.", blocking=True)
        elif theirs.step != ours.step:
            problem = f"sequence {ours} counts by {ours.step}, and the target's by {theirs.step}"
            yield Advice(problem, "Change that one's increment.", theirs.step * ours.step < 0)


def advise_on_returning(back: Link, tables: set[Name], moved: set[Counter]) -> Iterator[Advice]:
    """Say what would keep a way back from writing its identity columns, or setting sequences."""
    counters = open_counters(back.endpoints[1], back.target)
    assert counters
    for each in counters.find([back.target.schema]):
        is_ours = not each.feeds or any(table in tables for table, _ in each.feeds)
        if (is_ours or each in moved) and (advice := counters.advise(each)):
            yield advice


def carry_over(link: Link, pairings: Sequence[Pairing]) -> list[report.Report]:
    """Return what the report says of each."""
    source = open_counters(link.endpoints[0], link.source)
    target = open_counters(link.endpoints[1], link.target)
    assert source
    positions = source.positions([pairing.source for pairing in pairings])
    moves = [(each, positions[p.source]) for p in pairings for each in p.targets]
    reached = {}
    if target:
        for counter, position in moves:
            target.advance(counter, position)
        reached = target.positions([counter for counter, _ in moves])
    return [
        {
            "source": str(pairing.source),
            "source_next": positions[pairing.source],
            "target": each and str(each),
            "target_next": each and reached[each],
        }
        for pairing in pairings
        for each in pairing.targets or (None,)
    ]
