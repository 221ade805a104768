"""Who may connect."""

import asyncio
import hmac
import re
from http import HTTPStatus

import orjson
from websockets.asyncio.server import ServerConnection
from websockets.http11 import Request, Response

from anyy.conversation.errors import Failed
from anyy.gateway import pages, socket_owner
from anyy.gateway.browsers import Browsers
from anyy.gateway.methods import Gateway

RPC_PATH = "/rpc"
TICKET_PATH = "/ticket"

# Any port, since an SSH tunnel changes it. Another name means DNS rebinding.
LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)


async def screen(gateway: Gateway, socket: ServerConnection, request: Request) -> Response | None:
    """Answer an HTTP request, or return None to let it become a WebSocket."""
    hosts, origins = request.headers.get_all("Host"), request.headers.get_all("Origin")
    if len(hosts) != 1 or not LOOPBACK_HOST.fullmatch(hosts[0]):
        return socket.respond(HTTPStatus.FORBIDDEN, "The Host must be 127.0.0.1 or localhost.\n")
    if origins not in ([], [f"http://{hosts[0]}"]):
        return socket.respond(HTTPStatus.FORBIDDEN, "Pages of other origins may not connect.\n")

    path, _, query = request.path.partition("?")
    browsers: Browsers = gateway.parts[Browsers]
    if path == RPC_PATH:
        if _has_token(gateway, request) or browsers.admit(query.removeprefix("ticket="), socket):
            return None
        return socket.respond(
            HTTPStatus.UNAUTHORIZED, "Send `Authorization: Bearer TOKEN`, from gateway.json.\n"
        )
    if path == TICKET_PATH:
        return await _sell_ticket(browsers, socket, request)
    return await pages.find(path) or socket.respond(
        HTTPStatus.NOT_FOUND, f"The dashboard is at /, and programs connect to {RPC_PATH}.\n"
    )


def _has_token(gateway: Gateway, request: Request) -> bool:
    given = _header(request, "Authorization").encode(errors="replace")
    return hmac.compare_digest(given, f"Bearer {gateway.token}".encode())


async def _sell_ticket(browsers: Browsers, socket: ServerConnection, request: Request) -> Response:
    """A code is used up even by a browser that is signed in, which keeps its credential."""
    code, credential = _header(request, "Anyy-Code"), _header(request, "Anyy-Credential")
    ports = socket.remote_address[1], socket.local_address[1]
    other_user = await asyncio.to_thread(socket_owner.other_user, *ports)
    if browsers.accepts(code, other_user) and not browsers.find(credential, other_user):
        try:
            credential = await browsers.sign_in(_header(request, "User-Agent"), other_user)
        except Failed as error:
            return socket.respond(HTTPStatus.INSUFFICIENT_STORAGE, f"{error}\n")
    browser = browsers.find(credential, other_user)
    if browser is None:
        return socket.respond(HTTPStatus.UNAUTHORIZED, "Run `anyy dashboard` to sign in.\n")
    granted = {
        "browser_id": browser.browser_id,
        "credential": credential,
        "ticket": browsers.tickets.issue(browser),
    }
    return pages.respond(orjson.dumps(granted), "application/json")


def _header(request: Request, name: str) -> str:
    return "".join(request.headers.get_all(name))
