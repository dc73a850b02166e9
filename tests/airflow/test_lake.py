"""From the Oracle emulator to Delta tables on S3, under live writes and a real scheduler."""

import itertools

import pytest

from airflow_provider_repl.demo.processes import wait_until

pytestmark = pytest.mark.slow


def test_a_lake_follows_oracle(new_pair, deploy):
    pair, numbers = new_pair("oracle", "s3"), itertools.count(3)
    pair.source.run("CREATE TABLE t (id NUMBER(9) PRIMARY KEY, total NUMBER(30, 10))")
    pair.source.insert("t", (1, 1), (2, 2))
    shop = deploy(pair, "t")

    def write_during(purpose):
        run = shop.start(purpose)

        def has_ended():
            number = next(numbers)
            pair.source.run(
                f"INSERT INTO t VALUES ({number}, 12345678901234567890.0123456789)",
                f"UPDATE t SET total = total + 1 WHERE id = {number - 1}",
                f"DELETE FROM t WHERE id = {number - 2} AND MOD(id, 3) = 0",
            )
            return shop.runs(purpose)[-1]["state"] not in ("queued", "running")

        wait_until(has_ended, f"the {purpose} run to end")
        shop.finish(run)

    write_during("setup")
    write_during("replicate")
    shop.run("replicate")
    pair.assert_equal()
    assert pair.waiting() == 0
