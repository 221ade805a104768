"""Finding and ending the processes that tool calls started.

A process belongs to a call if it is in the call's Unix session, bears the call's mark, or descends
from one that does. The mark is inherited twice over: in the environment, and on Linux as the value
of a limit that the kernel no longer enforces, which survives `env -i` and a retitled daemon.
"""

import asyncio
import os
import resource
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from anyy.conversation.state import CallState, Process

if TYPE_CHECKING:
    import psutil

MARK_VARIABLE = "ANYY_CALL"
RLIMIT_LOCKS = 10
GRACE_S = 0.3  # between SIGTERM and SIGKILL
GIVE_UP_S = 1.0
CLOCK_SLACK_S = 1.5  # start times derive from the boot time, which moves with the clock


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


async def end_leftovers(session_id: str, calls: Mapping[str, CallState]) -> list[str]:
    """End all that these calls started, and name whatever is left."""
    recorded = [process for call in calls.values() for process in call.processes]
    return await asyncio.to_thread(end, recorded) if recorded else []


def end(recorded: Sequence[Process]) -> list[str]:
    import psutil

    sessions = {process.pid for process in recorded if _is_same(process)}
    marks = {str(mark_of(process)) for process in recorded}
    alive = _find(sessions, marks, set())
    _signal(alive, signal.SIGTERM)
    began = time.monotonic()
    while alive and (waited := time.monotonic() - began) < GIVE_UP_S:
        if waited > GRACE_S:
            _signal(alive, signal.SIGKILL)
        time.sleep(0.01)
        alive = _find(sessions, marks, alive)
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


def _find(
    sessions: set[int], marks: set[str], known: "set[psutil.Process]"
) -> "set[psutil.Process]":
    import psutil

    children = defaultdict(list)
    found = []
    # A gateway that a call restarted bears that call's mark.
    for pid in set(psutil.pids()) - {0, os.getpid()}:
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            with process.oneshot():
                if process.status() == psutil.STATUS_ZOMBIE:
                    continue
                children[process.ppid()].append(process)
            if process in known or {pid, os.getsid(pid)} & sessions or _bears(process, marks):
                found.append(process)
    for process in found:
        found += children.pop(process.pid, ())
    return set(found)


def _bears(process: "psutil.Process", marks: set[str]) -> bool:
    if sys.platform == "linux":
        with open(f"/proc/{process.pid}/limits") as limits:  # prlimit refuses other users'
            if marks.intersection(limits.read().split()):
                return True
    return process.environ().get(MARK_VARIABLE) in marks


def _signal(processes: "set[psutil.Process]", number: int) -> None:
    import psutil

    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)
