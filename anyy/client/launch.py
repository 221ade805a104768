"""Starting and stopping a profile's gateway."""

import fcntl
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from anyy.client.blocking import Client
from anyy.client.wire import NoGateway
from anyy.conversation.errors import Failed
from anyy.profile import lock
from anyy.profile.paths import ProfilePaths

COMMAND = [sys.executable, "-P", "-m", "anyy", "gateway", "run"]
START_TIMEOUT_S = 60
STOP_TIMEOUT_S = 10
POLL_S = 0.02


def connect(paths: ProfilePaths) -> Client:
    """Connect, starting the gateway first if none runs."""
    with suppress(NoGateway):
        return Client(paths)
    paths.create()
    with (paths.root / "start.lock").open("a") as one_start_at_a_time:
        fcntl.flock(one_start_at_a_time, fcntl.LOCK_EX)
        return _start(paths)


def _start(paths: ProfilePaths) -> Client:
    output = paths.logs / "start.log"
    child, deadline = None, time.monotonic() + START_TIMEOUT_S
    while time.monotonic() < deadline:
        with suppress(NoGateway):
            return Client(paths)
        if not lock.is_held(paths):  # if it is, a gateway is on its way up or down
            if child is None:
                with output.open("wb") as file:
                    child = subprocess.Popen(
                        COMMAND,
                        env=os.environ | {"ANYY_HOME": str(paths.home), "ANYY_PROFILE": paths.name},
                        stdin=subprocess.DEVNULL,
                        stdout=file,
                        stderr=file,
                        cwd=paths.root,
                        start_new_session=True,
                    )
            elif child.poll() is not None:
                said = output.read_text(errors="replace").strip().removeprefix("Error: ")
                raise Failed(said or f"The gateway ended as it started. See {paths.log}.")
        time.sleep(POLL_S)
    raise Failed(f"The gateway did not start within {START_TIMEOUT_S} s. See {paths.log}.")


def stop(paths: ProfilePaths) -> bool:
    """Returns whether a gateway was running."""
    pid, deadline = None, time.monotonic() + STOP_TIMEOUT_S
    while lock.is_held(paths):
        if time.monotonic() > deadline:
            step = (
                f"End it with `kill -9 {pid}`, which loses nothing" if pid else f"See {paths.log}"
            )
            raise Failed(f"The gateway did not stop within {STOP_TIMEOUT_S} s. {step}.")
        if pid is None and (pid := lock.gateway_pid(paths)):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        time.sleep(POLL_S)
    return pid is not None
