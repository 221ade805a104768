"""Which account of this machine is at the other end of a connection. Only Linux tells."""

import os
from pathlib import Path

ROOT = 0


def other_user(peer_port: int, own_port: int) -> int | None:
    """The peer's user id, if it is neither the gateway's nor root's. This blocks."""
    wanted = (f"{peer_port:04X}", f"{own_port:04X}")
    for table in Path("/proc/net").glob("tcp*"):
        for row in table.read_text().splitlines()[1:]:
            _, local, remote, _, _, _, _, user, *_ = row.split()
            if (local[-4:], remote[-4:]) == wanted and int(user) not in (ROOT, os.geteuid()):
                return int(user)
    return None
