import random

import pytest

from airflow_provider_repl.demo.processes import wait_until
from tests.faults import Violation
from tests.faults.faults import FAULTS
from tests.faults.lake import LakeScene
from tests.faults.move import Move
from tests.faults.scene import Scene
from tests.faults.schedule import SHARES
from tests.faults.steps import STEPS
from tests.support.postgres import since

pytestmark = since(15)  # the harness takes one version for both ends

POSTGRES = ("postgres", "postgres")


def test_a_worker_killed_at_a_commit_loses_nothing(tmp_path):
    with Scene(POSTGRES, tmp_path, seed=1) as scene:
        for step in ("install: load", "drain: acknowledge", "resync: publish", "archive: commit"):
            assert scene.play("kill -9", step)[0].kind == "killed"


@pytest.mark.slow
def test_a_cutover_loses_nothing_to_a_fault(tmp_path):
    with Move(POSTGRES, tmp_path, seed=1) as scene:
        assert scene.play("kill -9", "cutover: fence")[0].kind == "killed"
        assert scene.play("target commit reply lost", "cutover: swap")[0].kind == "transient"


@pytest.mark.slow
def test_a_lake_loses_nothing_to_a_fault(tmp_path, delta_server):
    with LakeScene(("postgres", "s3"), tmp_path, seed=1) as scene:
        assert scene.play("kill -9", "drain: tokens")[0].kind == "killed"
        assert scene.play("target stopped", "resync: files")[0].kind == "transient"
        scene.play("target commit reply lost", "drain: log entry")


@pytest.mark.slow
def test_the_harness_sees_the_writers_wait(tmp_path):
    queued = "SELECT 1 FROM pg_locks WHERE waitstart < clock_timestamp() - interval '1 s'"
    with Scene(POSTGRES, tmp_path, seed=1) as scene:
        source = scene.source.database
        with source.transaction() as migration:
            migration("LOCK TABLE transfers")
            wait_until(lambda: source.run(queued), "a writer to wait")
        with scene.bank.quiet():
            assert scene.bank.longest_wait() >= 1
            assert scene.bank.longest_wait() == 0


@pytest.mark.slow
def test_a_worker_that_holds_the_source_gives_way_to_a_migration(tmp_path):
    with Scene(POSTGRES, tmp_path, seed=1) as scene:
        for step in ("drain: read", "archive: write"):
            assert "we gave way" in scene.play("migration", step)[0].message


@pytest.mark.slow
@pytest.mark.parametrize("pair", SHARES, ids="-".join)
def test_faults_lose_nothing(pair, tmp_path):
    """Every kind of fault between two PostgreSQL servers, and a sample for the other pairs."""
    chance = random.Random("-".join(pair))
    faults = [name for name, fault in FAULTS.items() if pair[0] in fault.sources]
    with Scene(pair, tmp_path, seed=1) as scene:
        outcomes = [
            outcome
            for fault in (faults if pair == POSTGRES else chance.sample(faults, 5))
            for outcome in scene.play(fault, chance.choice(list(STEPS)))
        ]
    assert {outcome.kind for outcome in outcomes} > {"done"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("safeguard", "fault", "step"),
    [
        ("lock", "rival workers", "drain: apply"),
        ("token check", "target restored", "drain: lock"),
        ("exact acknowledgement", "target cut", "drain: acknowledge"),
    ],
)
def test_the_harness_notices_a_missing_safeguard(safeguard, fault, step, tmp_path):
    def play_a_few():
        for _ in range(10):
            scene.play(fault, step)

    with Scene(POSTGRES, tmp_path, seed=1) as scene:
        scene.sabotage = safeguard
        with pytest.raises(Violation, match=r"surplus .* missing|total was"):
            play_a_few()
