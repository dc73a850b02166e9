"""Carries a plan out while drains go on."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from secrets import token_hex

from airflow_provider_repl.databases.dialects import schema_reader, schema_writer
from airflow_provider_repl.databases.schema import Manner, Statement
from airflow_provider_repl.errors import Busy, LockTimeout, PermanentError, ReplError
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.schema import NotNull, Reference, SchemaObject
from airflow_provider_repl.replication.drain import deliver
from airflow_provider_repl.replication.drain.comparing import feed_for
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.schema.plan import Leftover, SchemaPlan, Step
from airflow_provider_repl.replication.table.locking import retry_on_lock_timeout

_DRAINS = 4
"""How often two tables are brought to one instant, before their foreign key is given up."""


def add(link: Link, plan: SchemaPlan) -> Iterator[Step | Leftover]:
    """Take each step, and yield it once it is done, or else a leftover that says why it is not."""
    with link.another() as guard:
        adder, blocked = _Adder(link, guard), dict[Name, str]()
        for step in plan.steps:
            table = step.wanted.owner
            try:
                if table not in blocked:
                    adder.take(step)
            except (LockTimeout, Busy) as error:
                blocked[table] = f"{str(error).removesuffix('.')}. Then run this command again"
            except PermanentError as error:
                yield Leftover(step.title, adder.why(step, error), step.statements[0].sql)
                continue
            yield Leftover(step.title, blocked[table]) if table in blocked else step


class _Adder:
    """Runs statements on one connection, and holds their tables' locks on another."""

    def __init__(self, link: Link, guard: Link) -> None:
        self.link, self.guard = link, guard
        self.writer = schema_writer(link.endpoints[1], link.target)
        self.ids: dict[Name, list[str]] = defaultdict(list)
        for state in link.target.store.states().values():
            self.ids[state.target].append(state.id)

    def take(self, step: Step) -> None:
        try:
            for statement in step.statements:
                self._run_when_in_step(step.wanted, statement)
        except PermanentError:
            self._undo(step.wanted)
            raise

    def why(self, step: Step, error: PermanentError) -> str:
        if not self.link.target.definitions.may_alter(step.wanted.owner):
            return "this account does not own the table. Its owner can run what `--sql` prints"
        return f"the target refused it: {error}"

    def _run_when_in_step(self, wanted: SchemaObject, statement: Statement) -> None:
        """Tables that drain apart show two instants, so a child can be ahead of its parent."""
        for _ in range(_DRAINS if isinstance(wanted, Reference) else 0):
            with suppress(PermanentError):
                return self._run(wanted, statement)
            self._drain_together(_tables(wanted))
        return self._run(wanted, statement)

    def _drain_together(self, names: set[Name]) -> None:
        link = self.link
        tables = [table for table in link.pipeline.tables if link.names.on_target(table) in names]
        units = link.pipeline.units(tables).values()
        deliver(link, [each for unit in units for each in unit], feed_for)

    def _run(self, wanted: SchemaObject, statement: Statement) -> None:
        if statement.manner is Manner.EXCLUSIVE:
            retry_on_lock_timeout(str(wanted.owner), partial(self._run_locked, wanted, statement))
        else:
            self.writer.run(statement)

    def _run_locked(self, wanted: SchemaObject, statement: Statement) -> None:
        """Queue as a drain does, so that none is half way through these tables: no deadlock.

        DDL may commit, and would then release a lock that its own session held.
        """
        ids = [each for table in _tables(wanted) for each in self.ids[table]]
        with self.guard.target.begin(ids, token_hex(8)) as transaction, transaction.kept_alive():
            self.writer.run(statement)

    def _undo(self, wanted: SchemaObject) -> None:
        """What is half made already binds new rows. If it must stay, the next run finds it."""
        names = wanted.columns if isinstance(wanted, NotNull) else [wanted.name]
        slots = [(*wanted.slot[:2], name) for name in names]
        reader = schema_reader(self.link.endpoints[1], self.link.target)
        with suppress(ReplError):
            for found in list(reader.of_tables(wanted.owner.schema, [wanted.owner.name])):
                removal = found.slot in slots and not found.valid and self.writer.removal(found)
                if removal:
                    self._run(found, removal)


def _tables(wanted: SchemaObject) -> set[Name]:
    return {wanted.owner, wanted.parent} if isinstance(wanted, Reference) else {wanted.owner}
