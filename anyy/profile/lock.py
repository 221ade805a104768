"""The lock that gives a profile one gateway. The kernel frees it however its holder ends."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from anyy.conversation.errors import Conflict
from anyy.profile.paths import ProfilePaths

# Looking at the lock takes it for an instant, so one refusal proves nothing.
ATTEMPTS = 20


@contextmanager
def hold(paths: ProfilePaths) -> Iterator[None]:
    paths.create()
    with paths.lock.open("a") as file:
        for _ in range(ATTEMPTS):
            if _try_lock(file, fcntl.LOCK_EX):
                file.truncate(0)
                yield
                return
            time.sleep(0.01)
    raise Conflict(
        f"A gateway already serves profile {paths.name}. "
        f"Stop it with `{paths.command('gateway stop')}`."
    )


def sign(paths: ProfilePaths) -> None:
    """Name the gateway that holds the lock, so that it can be stopped without `gateway.json`."""
    with suppress(OSError):  # on a full disk it must still serve what is stored
        paths.lock.write_text(str(os.getpid()))


def gateway_pid(paths: ProfilePaths) -> int | None:
    signed = paths.lock.read_text() if is_held(paths) else ""
    return int(signed) if signed.isdecimal() else None


def is_held(paths: ProfilePaths) -> bool:
    if not paths.lock.exists():
        return False
    with paths.lock.open() as file:
        return not _try_lock(file, fcntl.LOCK_SH)


def _try_lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
