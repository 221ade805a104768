"""Caps on a process's memory and CPU time, under which the stated limits are tried."""

import sys
from contextlib import contextmanager

import psutil
import pytest

MB = 1024 * 1024
MEMORY_CAP, CPU_CAP_S = 1_536 * MB, 60

UNDER_CAPS = [  # a module's `pytestmark`
    pytest.mark.long,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux can cap another process"),
]


def cap(pid):
    """Processes that it starts from now on inherit the caps."""
    process = psutil.Process(pid)
    process.rlimit(psutil.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    process.rlimit(psutil.RLIMIT_CPU, (CPU_CAP_S, CPU_CAP_S))


@contextmanager
def capped_gateway(profile):
    """A gateway process, which must last to the end and log no traceback."""
    pid = profile.start_process().rpc("gateway.status")["pid"]
    cap(pid)
    yield profile
    assert profile.rpc("gateway.status")["pid"] == pid
    assert "Traceback" not in profile.paths.log.read_text()


def filled(piece, size):
    return (piece * (size // len(piece) + 1))[:size]
