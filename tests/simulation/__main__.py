"""Run schedules: `python -m tests.simulation [COUNT [FIRST_SEED]]`."""

import multiprocessing
import sys
import tempfile
import traceback
from functools import partial
from pathlib import Path

from anyy.profile.paths import ProfilePaths
from tests.simulation.schedule import Schedule


def failure_of(paths, seed):
    try:
        Schedule(seed, paths).run()
    except Exception:
        return f"Seed {seed} failed:\n{traceback.format_exc()}"
    return None


def main(count=10_000, first_seed=0):
    with tempfile.TemporaryDirectory() as home, multiprocessing.Pool() as pool:
        paths = ProfilePaths("default", Path(home))
        paths.create()
        seeds = range(first_seed, first_seed + count)
        failures = list(filter(None, pool.imap(partial(failure_of, paths), seeds, chunksize=20)))
    print(*failures[:3], f"{count - len(failures)} passed, {len(failures)} failed", sep="\n")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
