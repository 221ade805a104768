"""The browsers that are signed in to the dashboard.

A one-time code from `anyy dashboard` buys a lasting credential. The page keeps that in its own
origin's storage, since a cookie would go to every port of the host. Browsers cannot put a header
on a WebSocket, so the credential buys a one-time ticket for each connection.
"""

import asyncio
import hashlib
import logging
import secrets
import time
from pathlib import Path
from typing import Generic, Literal, TypeVar
from weakref import WeakKeyDictionary

import msgspec
from websockets.asyncio.server import ServerConnection

from anyy.conversation.errors import Failed, Invalid, NotFound
from anyy.profile import files

log = logging.getLogger(__name__)

CODE_LIFE_S = 300
TICKET_LIFE_S = 30
NAME_CHARACTERS = 200

T = TypeVar("T")
Audience = Literal["anyone", "same_user"]


class Browser(msgspec.Struct, frozen=True):
    browser_id: str
    digest: str  # of the credential, so that the file lets nobody in
    user_agent: str
    signed_in_at: float
    other_user: int | None = None  # the account that it runs under, if not the gateway's


class OneTime(Generic[T]):
    """Secrets that each stand for a value, once and for a short while."""

    def __init__(self, life_s: float) -> None:
        self._life_s = life_s
        self._open: dict[str, tuple[float, T]] = {}

    def issue(self, value: T) -> str:
        now, secret = time.time(), secrets.token_urlsafe(24)
        self._open = {key: each for key, each in self._open.items() if each[0] > now}
        self._open[_digest(secret)] = (now + self._life_s, value)
        return secret

    def redeem(self, secret: str) -> T | None:
        expires_at, value = self._open.pop(_digest(secret), (0, None))
        return value if expires_at > time.time() else None

    def clear(self) -> None:
        self._open.clear()


class Browsers:
    def __init__(self, path: Path) -> None:
        self.codes = OneTime[Audience](CODE_LIFE_S)
        self.tickets = OneTime[Browser](TICKET_LIFE_S)
        self.signed_in = _load(path)
        self.sockets: WeakKeyDictionary[ServerConnection, Browser] = WeakKeyDictionary()
        self._path = path
        self._changing = asyncio.Lock()

    def find(self, credential: str, other_user: int | None) -> Browser | None:
        """Another user could collect a credential by taking the port while the gateway is down."""
        digest = _digest(credential)
        for browser in self.signed_in:
            if browser.digest == digest and other_user in (None, browser.other_user):
                return browser
        return None

    def accepts(self, code: str, other_user: int | None) -> bool:
        audience = self.codes.redeem(code)
        return audience == "anyone" or (audience == "same_user" and other_user is None)

    async def sign_in(self, user_agent: str, other_user: int | None) -> str:
        """Returns the new browser's credential."""
        credential = secrets.token_urlsafe(32)
        name = user_agent.encode(errors="replace").decode()[:NAME_CHARACTERS]
        browser = Browser(secrets.token_hex(4), _digest(credential), name, time.time(), other_user)
        async with self._changing:
            await self._keep([*self.signed_in, browser])
        return credential

    def admit(self, ticket: str, socket: ServerConnection) -> bool:
        browser = self.tickets.redeem(ticket)
        if browser is None or browser not in self.signed_in:
            return False
        self.sockets[socket] = browser
        return True

    async def revoke(self, browser_id: str | None) -> int:
        """One browser, or all. Unused codes go too, since that browser could have made some."""
        async with self._changing:
            revoked = [each for each in self.signed_in if browser_id in (None, each.browser_id)]
            if browser_id is not None and not revoked:
                raise NotFound(
                    f"No browser {browser_id!r} is signed in. See `anyy dashboard browsers`."
                )
            await self._keep([each for each in self.signed_in if each not in revoked])
        self.codes.clear()
        for socket, browser in list(self.sockets.items()):
            if browser in revoked:
                socket.transport.abort()  # a polite close would leave it time for more requests
        return len(revoked)

    async def _keep(self, browsers: list[Browser]) -> None:
        try:
            await asyncio.to_thread(files.write_durably, self._path, msgspec.json.encode(browsers))
        except OSError as error:
            raise Failed(f"Cannot save {self._path}: {error.strerror}.") from error
        self.signed_in = browsers


def _load(path: Path) -> list[Browser]:
    try:
        return msgspec.json.decode(files.read_text(path) or "[]", type=list[Browser])
    except (Invalid, msgspec.DecodeError) as error:
        log.warning("Browsers must sign in again, since %s is damaged: %s", path, error)
        return []


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
