"""The target's states, with those that an install would add."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.state import State


class Roster:
    """Finds a state by its id, or by the table that it writes."""

    def __init__(self, states: Iterable[State] = ()) -> None:
        self._versions: dict[str, list[State]] = defaultdict(list)
        self._writers: dict[Name, list[State]] = defaultdict(list)
        self._added: list[State] = []
        for state in states:
            self.add(state)

    def get(self, table_id: str) -> State | None:
        return next(reversed(self._versions[table_id]), None)

    def writing(self, table: Name) -> list[State]:
        return [state for state in self._writers[table] if state is self.get(state.id)]

    def add(self, state: State) -> State:
        """It takes the place of any other with its id."""
        self._versions[state.id].append(state)
        self._writers[state.target].append(state)
        self._added.append(state)
        return state

    @contextmanager
    def all_or_none(self) -> Iterator[None]:
        """Take back what is added inside, if that raises."""
        before = len(self._added)
        try:
            yield
        except BaseException:
            while len(self._added) > before:
                state = self._added.pop()
                self._versions[state.id].pop()
                self._writers[state.target].pop()
            raise
