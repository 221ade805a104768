"""Who may connect."""

import hmac
import re
from http import HTTPStatus

from websockets.asyncio.server import ServerConnection
from websockets.http11 import Request, Response

from anyy.gateway.methods import Gateway

RPC_PATH = "/rpc"

# Any port, since an SSH tunnel changes it. Another name means DNS rebinding.
LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)


async def screen(gateway: Gateway, socket: ServerConnection, request: Request) -> Response | None:
    """Answer an HTTP request, or return None to let it become a WebSocket."""
    hosts, origins = request.headers.get_all("Host"), request.headers.get_all("Origin")
    if len(hosts) != 1 or not LOOPBACK_HOST.fullmatch(hosts[0]):
        return socket.respond(HTTPStatus.FORBIDDEN, "The Host must be 127.0.0.1 or localhost.\n")
    if origins not in ([], [f"http://{hosts[0]}"]):
        return socket.respond(HTTPStatus.FORBIDDEN, "Pages of other origins may not connect.\n")
    if request.path != RPC_PATH:
        return socket.respond(HTTPStatus.NOT_FOUND, f"Connect to {RPC_PATH}.\n")
    given = "".join(request.headers.get_all("Authorization")).encode(errors="replace")
    if not hmac.compare_digest(given, f"Bearer {gateway.token}".encode()):
        return socket.respond(
            HTTPStatus.UNAUTHORIZED, "Send `Authorization: Bearer TOKEN`, from gateway.json.\n"
        )
    return None
