import pytest

from tests.support.product import command


@pytest.fixture
def plain(pg):
    """Two PostgreSQL databases, the target's under an account that may only create tables."""
    pg.target = pg.target.account("GRANT CREATE ON SCHEMA public TO {}")
    return pg


class Outcome:
    """What `airflow-repl schema` printed: the titles of what it added, and why it left the rest."""

    def __init__(self, pair, *options):
        ended = command(pair.link, "schema", *options)
        assert ended.out, ended.err
        self.out, lines = ended.out, ended.out.splitlines()
        self.added = [line.removeprefix("added ") for line in lines if line.startswith("added ")]
        left = [line.split(": ", 2) for line in lines if line.startswith("left to you: ")]
        self.left = {title: why for _, title, why in left}
        assert ended.status == bool(left), ended


@pytest.fixture
def schema():
    """Run the command twice, and return the first outcome. The second must find all of it done."""

    def run(pair, *options):
        first, second = Outcome(pair, *options), Outcome(pair, *options)
        assert (second.added, second.left.keys()) == ([], first.left.keys()), first.out + second.out
        return first

    return run
