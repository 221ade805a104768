"""History at size: a generated profile of a million entries, and one of a tenth of that.

Each figure is taken through a real gateway. Generating the profiles takes most of the time.
"""

import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any

from anyy.client import Client, calls, launch
from anyy.profile.paths import ProfilePaths
from anyy.store import database
from anyy.store.search_text import fold
from benchmarks import big_profile, rig

FULL = 1_000_000
NO_MODEL = "http://127.0.0.1:1/v1"  # nothing here calls one
PAGES = 200

Figures = dict[tuple[str, str], float]  # by name and target


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work(*arguments, **options)
    return (time.perf_counter() - started) * 1000, result


def sql(paths: ProfilePaths, statement: str) -> Any:
    with closing(database.open_reader(paths.database)) as db:
        return db.execute(statement).get


def page_times(client: Client, method: str, **params: Any) -> list[float]:
    times, cursor = [], None
    while not times or (cursor and len(times) < PAGES):
        took, page = timed(client.call, method, cursor=cursor, **params)
        assert page.get("entries") or page["sessions"]
        times.append(took)
        cursor = page["next_cursor"]
    return times


def pages(client: Client, long_id: str, size: int) -> Figures:
    deep = str(int(client.send(calls.get(long_id))["head_id"]) - size // 10 + 1_000)
    history = page_times(client, "session.history", session_id=long_id)
    history.append(timed(client.send, calls.history(long_id, deep))[0])
    tree = page_times(client, "session.tree", session_id=long_id)
    return {
        (f"Page of {name}, 99th percentile, ms", "10"): rig.percentile(times, 0.99)
        for name, times in [
            ("the list", page_times(client, "session.list")),
            ("a history", history),
            ("a tree", tree),
        ]
    }


def forks(client: Client, paths: ProfilePaths, long_id: str) -> Figures:
    before = sql(paths, "SELECT count(*) FROM entries")
    results = [timed(client.send, calls.fork(long_id)) for _ in range(20)]
    fork_id = results[-1][1]["session"]["session_id"]
    assert client.send(calls.history(fork_id)) == client.send(calls.history(long_id))
    return {
        ("Fork of the longest session, slowest, ms", "20"): max(took for took, _ in results),
        ("Entries copied by forks", "0"): sql(paths, "SELECT count(*) FROM entries") - before,
    }


def searches(client: Client, writer: big_profile.Writer) -> Figures:
    rng = random.Random(1)

    def words(language: str, shortest: int, longest: int = 99) -> list[str]:
        """From the commonest to ones that may never occur."""
        known = [word for word in writer.vocabulary[language] if shortest <= len(word) <= longest]
        return [known[int(len(known) ** (step / 20)) - 1] for step in range(21)]

    def slowest(queries: Iterable[str]) -> float:
        times, found = [], 0
        for query in queries:
            took, result = timed(client.call, "session.search", query=query)
            longest = max(fold(query).split(), key=len)
            assert all(longest in fold(hit["snippet"]) for hit in result["hits"]), query
            times.append(took)
            found += len(result["hits"])
        assert found
        return max(times)

    english = words("english", 3)
    kinds = {
        ("a word", "100"): english,
        ("two words", "100"): map(" ".join, zip(english, rng.sample(english, 21), strict=True)),
        ("part of a German word", "100"): [word[2:-1] for word in words("german", 9)],
        ("two CJK characters", "100"): words("japanese", 2, 2) + words("korean", 2, 2),
        ("one or two letters", "1,000"): ["to", "zq", "a", "q", "~", "th in", "the zq", "e8"],
    }
    return {
        (f"Search for {kind}, slowest, ms", target): slowest(queries)
        for (kind, target), queries in kinds.items()
    }


def commands(paths: ProfilePaths, long_id: str) -> Figures:
    def seconds(*arguments: Any) -> float:
        command = [sys.executable, "-m", "anyy", *map(str, arguments)]
        environment = {"ANYY_HOME": str(paths.home)}
        options = {"check": True, "capture_output": True, "cwd": rig.ROOT, "env": environment}
        return timed(subprocess.run, command, **options)[0] / 1000

    file = paths.home / "backup.zip"
    return {
        ("Export of the longest session, s", ""): seconds("sessions", "export", long_id),
        ("Backup, s", ""): seconds("backup", "create", file),
        ("Restore, s", ""): seconds("--profile", "copy", "backup", "restore", file),
    }


def measure(paths: ProfilePaths, long_id: str, writer: big_profile.Writer, size: int) -> Figures:
    text_bytes = sql(paths, "SELECT sum(octet_length(text)) FROM entries")
    figures = {("Disk over text stored", "5"): paths.database.stat().st_size / text_bytes}
    starts = []
    for _ in range(3):
        launch.stop(paths)
        starts.append(timed(rig.Gateway, paths)[0])
    figures["Gateway ready, median, ms", "1,000"] = statistics.median(starts)
    with Client(paths) as client:
        figures |= pages(client, long_id, size) | searches(client, writer)
        usual_id = client.send(calls.list_sessions(limit=2))["sessions"][1]["session_id"]
        figures |= forks(client, paths, long_id)
        took, _ = timed(client.call, "session.delete", session_id=usual_id)
        figures["Delete of a usual session, with the index rewritten, s", ""] = took / 1000
    return figures | commands(paths, long_id)


def main() -> None:
    writer, columns = big_profile.Writer(random.Random(0)), []
    for size in (FULL // 10, FULL):
        with rig.scratch_profile(NO_MODEL) as paths:
            long_id = big_profile.fill(
                paths, sessions=size // 100, entries=size, longest=size // 10, writer=writer
            )
            columns.append(measure(paths, long_id, writer, size))
    tenth, full = columns
    rig.print_table(
        ["", f"{FULL // 10:,} entries", f"{FULL:,} entries", "Target"],
        [(name, tenth[name, target], figure, target) for (name, target), figure in full.items()],
    )


if __name__ == "__main__":
    main()
