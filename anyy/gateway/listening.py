"""The gateway's port, which stays the same across restarts."""

import logging
import socket
from contextlib import suppress

from anyy.conversation.errors import Failed
from anyy.profile import files
from anyy.profile.profile import Profile

log = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"
BACKLOG = 1_024


def listen(profile: Profile) -> socket.socket:
    paths = profile.paths
    if port := profile.settings.gateway.port:
        try:
            return _bind(port)
        except OSError as error:
            raise Failed(
                f"Cannot listen on port {port}: {error.strerror}. "
                f"Free it, or change `gateway.port` in {paths.config}."
            ) from None
    if kept := files.read_text(paths.port).strip():
        with suppress(OSError, ValueError, OverflowError):
            return _bind(int(kept))
        log.warning("Port %s is taken; choosing another", kept)
    listener = _bind(0)
    files.write_durably(paths.port, b"%d\n" % listener.getsockname()[1])
    return listener


def _bind(port: int) -> socket.socket:
    return socket.create_server((LOOPBACK, port), backlog=BACKLOG)
