"""Finding and ending the processes that tool calls started.

A process belongs to a call if it is in the call's Unix session, bears the call's mark, or descends
from one that does. The mark is inherited twice over: in the environment, and on Linux as the value
of a limit that the kernel no longer enforces, which survives `env -i` and a retitled daemon.
"""

import asyncio
import math
import os
import re
import resource
import signal
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from anyy.conversation.state import CallState, Process
from anyy.tools.context import tool_threads

if TYPE_CHECKING:
    import psutil

MARK_VARIABLE = "ANYY_CALL"
RLIMIT_LOCKS = 10
LOCKS_LIMIT = re.compile(r"Max file locks +(\d+)")
GRACE_S = 0.3  # between SIGTERM and SIGKILL
GIVE_UP_S = 1.0
CLOCK_SLACK_S = 1.5  # start times derive from the boot time, which moves with the clock

Tie = tuple[str, int]  # such as ("session", 1234)


def identify(pid: int) -> Process:
    import psutil

    return Process(pid, psutil.Process(pid).create_time())


def mark_of(process: Process) -> int:
    return int(process.started * 100) << 22 | process.pid


def brand(process: Process) -> None:
    """Call this before the process starts others."""
    if sys.platform == "linux":
        with suppress(OSError, ValueError):
            resource.prlimit(process.pid, RLIMIT_LOCKS, (mark_of(process), resource.RLIM_INFINITY))


async def end_leftovers(calls: Mapping[str, CallState]) -> list[str]:
    """End all that these calls started, and name whatever is left."""
    recorded = [process for call in calls.values() for process in call.processes]
    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(tool_threads, end, recorded) if recorded else []


def end(recorded: Sequence[Process]) -> list[str]:
    import psutil

    ties = {("mark", mark_of(process)) for process in recorded}
    ties |= {(kind, each.pid) for each in filter(_is_same, recorded) for kind in ("pid", "session")}
    alive = _find(ties, set())
    _signal(alive, signal.SIGTERM)
    began = time.monotonic()
    while alive and (waited := time.monotonic() - began) < GIVE_UP_S:
        if waited > GRACE_S:
            _signal(alive, signal.SIGKILL)
        time.sleep(0.01)
        alive = _find(ties, alive)
    _signal(alive, signal.SIGKILL)  # one slow search may have used up all the time
    left = []
    for process in psutil.wait_procs(alive, GRACE_S)[1]:
        with suppress(psutil.Error):
            if process.status() != psutil.STATUS_ZOMBIE:
                left.append(f"{process.name()} (pid {process.pid})")
    return sorted(left)


def _is_same(process: Process) -> bool:
    import psutil

    with suppress(psutil.Error):
        return abs(identify(process.pid).started - process.started) < CLOCK_SLACK_S
    return False


def _find(ties: set[Tie], known: "set[psutil.Process]") -> "set[psutil.Process]":
    census = _census.fresh()
    found = {process for tie in ties for process in census.get(tie, ())}
    found |= {process for process in known if process in census.get(("pid", process.pid), ())}
    parents = list(found)
    for parent in parents:
        children = set(census.get(("parent", parent.pid), ())) - found
        found |= children
        parents += children
    return found


class Census:
    """The living processes by their ties. Calls that end at the same time share each count."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._began = -math.inf
        self._tied: dict[Tie, list[psutil.Process]] = {}

    def fresh(self) -> "dict[Tie, list[psutil.Process]]":
        import psutil

        asked = time.monotonic()
        with self._lock:
            if self._began <= asked:
                self._began, self._tied = time.monotonic(), defaultdict(list)
                # A gateway that a call restarted bears that call's mark.
                for pid in set(psutil.pids()) - {0, os.getpid()}:
                    with suppress(psutil.Error, OSError, ValueError):
                        for tie in _ties_of(process := psutil.Process(pid)):
                            self._tied[tie].append(process)
            return self._tied


_census = Census()


def _ties_of(process: "psutil.Process") -> Iterator[Tie]:
    with process.oneshot():
        if process.status() == "zombie":
            return
        yield "parent", process.ppid()
    yield "pid", process.pid
    yield "session", os.getsid(process.pid)
    if sys.platform == "linux":
        with open(f"/proc/{process.pid}/limits") as limits:  # prlimit refuses other users'
            yield from (("mark", int(mark)) for mark in LOCKS_LIMIT.findall(limits.read()))
    if mark := process.environ().get(MARK_VARIABLE):
        yield "mark", int(mark)


def _signal(processes: "set[psutil.Process]", number: int) -> None:
    import psutil

    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)
