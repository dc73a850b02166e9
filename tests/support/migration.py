"""A pair of databases between which an application moves, forth and back."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from airflow_provider_repl.demo.postgres import OLDEST_TARGET
from airflow_provider_repl.replication import cutover
from airflow_provider_repl.replication.cutover.reversal import reverse
from airflow_provider_repl.replication.link import Link
from airflow_provider_repl.replication.status import status
from tests.support.pair import Pair

REFUSED = "takes no more writes"


def way_back(pair, **changes):
    """Return the pair that runs the other way, as `init --reverse` would write it."""
    if pair.source.dialect == "postgres" and pair.source.server.version < OLDEST_TARGET:
        pytest.skip("A way back writes to the source.")
    pipeline = reverse(pair.link, "shop.yaml")
    back = pair.enter_context(Pair(pair.target, pair.source))
    pipeline = type(pipeline).model_validate(pipeline.model_dump(exclude_defaults=True) | changes)
    back.link = back.enter_context(Link(pipeline, *reversed(pair.link.endpoints)))
    return back


def cut_over(pair, back=None, **options):
    return cutover.cut_over(pair.link, back and back.link, **options)


def prepare(pair, back=None):
    return cutover.prepare(pair.link, back and back.link)


def abort(pair, back=None):
    return cutover.abort(pair.link, back and back.link)


def rival(pair):
    """The same pipeline, as another worker has it."""
    return SimpleNamespace(link=pair.enter_context(pair.link.another()))


def stage(pair):
    return status(pair.link, pair.pipeline.tables).cutover


def codes(pair, name="t"):
    found = pair.status(name)
    return [each.code for each in (*found.problems, *found.notices)]


def is_fenced(database, statement="UPDATE t SET v = v"):
    """Try a write, and roll it back."""
    with closing(database.connect()) as connection:
        try:
            database.execute(connection, statement)
        except Exception as error:
            if REFUSED not in str(error):
                raise
            return True
        connection.rollback()
    return False
