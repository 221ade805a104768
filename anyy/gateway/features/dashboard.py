"""Signing browsers in to the dashboard, and out again."""

from typing import Any

from websockets.protocol import State

from anyy.actors.requests import Id, Parameters
from anyy.conversation.errors import Invalid
from anyy.gateway.browsers import CODE_LIFE_S, Browsers
from anyy.gateway.connection import Connection
from anyy.gateway.listening import LOOPBACK
from anyy.gateway.methods import Gateway, method


class Link(Parameters, frozen=True):
    same_user: bool = False


class Revoke(Parameters, frozen=True):
    browser_id: Id | None = None
    all: bool = False


def prepare(gateway: Gateway) -> None:
    gateway.parts[Browsers] = Browsers(gateway.services.profile.paths.root / "browsers.json")


@method("dashboard.link", "{url, expires_in_s}")
async def link(connection: Connection, params: Link) -> Any:
    """The dashboard's address, with a short-lived code that signs one browser in. With `same_user`,
    on Linux, no other user of the machine can use it."""
    code = _browsers(connection).codes.issue("same_user" if params.same_user else "anyone")
    url = f"http://{LOOPBACK}:{connection.gateway.port}/#code={code}"
    return {"url": url, "expires_in_s": CODE_LIFE_S}


@method("dashboard.browsers", "{browsers: [{browser_id, user_agent, signed_in_at, connected}]}")
async def list_browsers(connection: Connection, params: Parameters) -> Any:
    """The browsers that are signed in, oldest first."""
    browsers = _browsers(connection)
    connected = {each for socket, each in browsers.sockets.items() if socket.state is State.OPEN}
    return {
        "browsers": [
            {
                "browser_id": each.browser_id,
                "user_agent": each.user_agent,
                "signed_in_at": each.signed_in_at,
                "connected": each in connected,
            }
            for each in browsers.signed_in
        ]
    }


@method("dashboard.revoke", "{revoked}")
async def revoke(connection: Connection, params: Revoke) -> Any:
    """Sign out one browser, or `all`. Their connections end, and unused links stop working."""
    if params.all == (params.browser_id is not None):
        raise Invalid("Give either `browser_id` or `all`.")
    return {"revoked": await _browsers(connection).revoke(params.browser_id)}


def _browsers(connection: Connection) -> Browsers:
    browsers: Browsers = connection.gateway.parts[Browsers]
    return browsers
