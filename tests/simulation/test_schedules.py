import pytest

from anyy.profile.paths import ProfilePaths
from tests.simulation.schedule import Schedule

BATCH = 50


@pytest.fixture
def paths():
    paths = ProfilePaths()
    paths.create()
    return paths


@pytest.mark.parametrize("first_seed", range(0, 4 * BATCH, BATCH))
def test_the_invariants_hold(paths, first_seed):
    for seed in range(first_seed, first_seed + BATCH):
        try:
            Schedule(seed, paths).run()
        except AssertionError as error:
            error.add_note(f"Replay it: python -m tests.simulation 1 {seed}")
            raise


def test_a_seed_always_gives_the_same_run(paths):
    first, second = Schedule(7, paths), Schedule(7, paths)
    first.run()
    second.run()
    assert first.ledger.results and first.ledger.results == second.ledger.results
