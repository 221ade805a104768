"""Ending the processes that tool calls started."""

import asyncio
import os
import signal
from collections.abc import Mapping
from contextlib import suppress

from anyy.conversation.state import CallState, Process


async def end_leftovers(session_id: str, calls: Mapping[str, CallState]) -> list[str]:
    """End all that these calls started, and name whatever is left."""
    recorded = [process for call in calls.values() for process in call.processes]
    return await asyncio.to_thread(_end, recorded) if recorded else []


def _end(recorded: list[Process]) -> list[str]:
    import psutil

    left = []
    for process in recorded:
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            if psutil.Process(process.pid).create_time() == process.started:
                try:
                    os.killpg(process.pid, signal.SIGKILL)
                except PermissionError:
                    left.append(f"process {process.pid}")
    return left
