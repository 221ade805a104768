"""One streamed HTTP request to a model server."""

import asyncio
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, Protocol
from weakref import WeakSet

import aiohttp
from aiohttp.connector import Connection

from anyy import __version__
from anyy.conversation.limits import MB
from anyy.conversation.replies import ModelError, Reply
from anyy.models import errors
from anyy.models.sse import EventSplitter
from anyy.profile.settings.models import TransportSettings

MAX_ERROR_BYTES = 64 * 1024
MAX_STREAM_BYTES = 256 * MB
LINGER_S = 0.05

_was_reused = ContextVar("was_reused", default=False)


class Decoder(Protocol):
    is_done: bool

    def feed(self, events: list[bytes]) -> None: ...

    def reply(self) -> Reply: ...


class _Connector(aiohttp.TCPConnector):
    """Notes whether a request went out on a connection that had been used before."""

    def __init__(self) -> None:
        super().__init__(limit=0)
        self._used: WeakSet[Any] = WeakSet()

    async def connect(self, *args: Any, **kwargs: Any) -> Connection:
        _was_reused.set(False)
        connection = await super().connect(*args, **kwargs)
        _was_reused.set(connection.protocol in self._used)
        self._used.add(connection.protocol)
        return connection


class Transport:
    def __init__(self) -> None:
        self._http: aiohttp.ClientSession | None = None

    async def close(self) -> None:
        if self._http:
            await self._http.close()

    async def stream(
        self,
        url: str,
        headers: dict[str, str],
        body: bytes,
        decoder: Decoder,
        limits: TransportSettings,
    ) -> Reply:
        try:
            async with await self._post(url, headers, body, limits) as response:
                await _check_status(response)
                await _read_events(response, decoder)
        except aiohttp.SocketTimeoutError:
            raise ModelError(
                "transient", f"sent nothing for {limits.idle_timeout_s:g} s."
            ) from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            cause = getattr(error, "os_error", None) or "no answer in time"
            raise ModelError(
                "transient",
                f"cannot be reached at {url} ({cause}). Check that its server runs there.",
            ) from None
        except ValueError:
            raise ModelError("setup", "has a malformed `base_url` or key. Correct it.") from None
        except (aiohttp.ClientError, OSError) as error:
            raise ModelError(
                "transient", f"lost the connection ({type(error).__name__})."
            ) from None
        return decoder.reply()

    async def _post(
        self, url: str, headers: dict[str, str], body: bytes, limits: TransportSettings
    ) -> aiohttp.ClientResponse:
        self._http = self._http or aiohttp.ClientSession(
            connector=_Connector(),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"Content-Type": "application/json", "User-Agent": f"anyy/{__version__}"},
        )
        timeout = aiohttp.ClientTimeout(
            connect=limits.connect_timeout_s, sock_read=limits.idle_timeout_s
        )
        while True:
            try:
                # A redirect is never followed, so a key reaches no other host.
                return await self._http.post(
                    url, data=body, headers=headers, timeout=timeout, allow_redirects=False
                )
            except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError):
                if not _was_reused.get():
                    raise


async def _check_status(response: aiohttp.ClientResponse) -> None:
    if 300 <= response.status < 400:
        target = response.headers.get("Location", "elsewhere")
        raise ModelError("setup", f"redirects to {target}. Set `base_url` to the final address.")
    if response.status != 200:
        body = b""
        while len(body) < MAX_ERROR_BYTES and (chunk := await response.content.readany()):
            body += chunk
        raise errors.from_response(response.status, response.headers, body)


async def _read_events(response: aiohttp.ClientResponse, decoder: Decoder) -> None:
    splitter, content = EventSplitter(), response.content
    while not decoder.is_done:
        chunk = await content.readany()
        feed(decoder, splitter.feed(chunk) if chunk else splitter.finish())
        if not chunk:
            return
        if content.total_bytes > MAX_STREAM_BYTES:
            raise ModelError("request", f"sent a reply of over {MAX_STREAM_BYTES // MB} MB.")
    if not content.is_eof():
        # The connection can be used again only if the end of the body is read too.
        with suppress(TimeoutError, aiohttp.ClientError):
            await asyncio.wait_for(content.wait_eof(), LINGER_S)


def feed(decoder: Decoder, events: list[bytes]) -> None:
    try:
        decoder.feed(events)
    except (ValueError, TypeError, AttributeError, LookupError):
        raise ModelError(
            "transient",
            "sent a reply that is malformed or cut off. Check its `api` and `base_url`.",
        ) from None
