"""Ties a server's processes to the gateway's life, even if the gateway is killed.

The server's standard error is a socket whose other end only the gateway holds. A watcher in the
server's process group reads that socket, and ends the group when the gateway lets go.
"""

import asyncio
import socket
from collections.abc import Callable

SCRIPT = """
(
    trap '' TERM
    until command -p cat <&2 2>/dev/null; do command -p sleep 1; done
    command -p sleep 0.5; kill -TERM 0
    command -p sleep 1; kill -KILL 0
) >/dev/null &
"$@"
echo "(exit code $?)" >&2
kill -KILL 0
"""
KEPT_BYTES = 16_384


def tethered(command: str, arguments: tuple[str, ...]) -> list[str]:
    """Run this in a process group of its own, with a tether's `far_end` as standard error."""
    return ["/bin/sh", "-c", SCRIPT, "anyy-mcp", command, *arguments]


class Tether(asyncio.Protocol):
    def __init__(self, on_exit: Callable[[], None]) -> None:
        self._on_exit = on_exit
        self._said = b""
        self._near_end, self.far_end = socket.socketpair()

    @property
    def last_words(self) -> str:
        return self._said.decode(errors="replace")

    async def hold(self) -> None:
        loop = asyncio.get_running_loop()
        self._transport, _ = await loop.create_connection(lambda: self, sock=self._near_end)

    def let_go(self) -> None:
        self._transport.write_eof()

    def close(self) -> None:
        self._transport.close()
        self.far_end.close()

    def data_received(self, data: bytes) -> None:
        self._said = (self._said + data)[-KEPT_BYTES:]

    def connection_lost(self, exc: Exception | None) -> None:
        self._on_exit()
