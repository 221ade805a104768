"""HTTP requests to model servers."""

import asyncio
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakSet

import aiohttp
import orjson
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection

from anyy import __version__
from anyy.conversation.limits import MB
from anyy.conversation.replies import ModelError
from anyy.models import errors
from anyy.models.decoding import Decoder
from anyy.models.providers import Provider
from anyy.models.proxies import proxy_for
from anyy.models.sse import EventSplitter
from anyy.profile.profile import Profile

MAX_PAGE_BYTES = 32 * MB
MAX_ERROR_BYTES = 64 * 1024
MAX_STREAM_BYTES = 256 * MB
FIRST_READ_BYTES = 1_024
LINGER_S = 0.05

_was_reused = ContextVar("was_reused", default=False)


class Unreachable(ModelError):
    """No connection could be made."""


class _Handler(ResponseHandler):
    """aiohttp resumes its parser after every chunk, paused or not, and each token is a chunk."""

    _is_paused = False

    def pause_reading(self) -> None:
        self._is_paused = True
        super().pause_reading()

    def resume_reading(self, resume_parser: bool = True) -> None:
        if self._is_paused:
            self._is_paused = False
            super().resume_reading(resume_parser)


class _Connector(aiohttp.TCPConnector):
    """Notes whether a request went out on a connection that had been used before."""

    def __init__(self) -> None:
        super().__init__(limit=0)
        self._factory = partial(_Handler, loop=asyncio.get_running_loop())  # type: ignore[assignment]
        self._used: WeakSet[Any] = WeakSet()

    async def connect(self, *args: Any, **kwargs: Any) -> Connection:
        _was_reused.set(False)
        connection = await super().connect(*args, **kwargs)
        _was_reused.set(connection.protocol in self._used)
        self._used.add(connection.protocol)
        return connection


class Transport:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._http: aiohttp.ClientSession | None = None
        self._proxies: dict[str, str | None] = {}

    async def close(self) -> None:
        if self._http:
            await self._http.close()

    async def stream(self, provider: Provider, path: str, body: bytes, decoder: Decoder) -> None:
        idle_s = self._profile.settings.transport.idle_timeout_s
        try:
            async with await self._send(provider, path, provider.headers, body) as response:
                await _check_status(response)
                await _read_events(response, decoder)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise _failure(error, provider, idle_s) from None

    async def fetch(
        self,
        provider: Provider,
        path: str,
        *,
        body: Any = None,
        query: dict[str, str] | None = None,
        within_s: float | None = None,
    ) -> Any:
        """A JSON document. `within_s` is what it may take on top of connecting."""
        limits = self._profile.settings.transport
        within_s = min(within_s or limits.idle_timeout_s, limits.idle_timeout_s)
        headers, data = {**provider.headers, "Connection": "close"}, body and orjson.dumps(body)
        try:
            async with (
                asyncio.timeout(limits.connect_timeout_s + within_s),
                await self._send(provider, path, headers, data, query, within_s) as response,
            ):
                await _check_status(response)
                page = await _read_up_to(response, MAX_PAGE_BYTES)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise _failure(error, provider, within_s) from None
        try:
            return orjson.loads(page)
        except orjson.JSONDecodeError:
            raise ModelError("request", f"sent no JSON for {path}. Check its `base_url`.") from None

    async def _send(
        self,
        provider: Provider,
        path: str,
        headers: dict[str, str],
        body: bytes | None,
        query: dict[str, str] | None = None,
        idle_s: float | None = None,
    ) -> aiohttp.ClientResponse:
        self._http = self._http or aiohttp.ClientSession(
            connector=_Connector(),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"Content-Type": "application/json", "User-Agent": f"anyy/{__version__}"},
        )
        limits = self._profile.settings.transport
        timeout = aiohttp.ClientTimeout(
            connect=limits.connect_timeout_s, sock_read=idle_s or limits.idle_timeout_s
        )
        if provider.base_url not in self._proxies:
            self._proxies[provider.base_url] = proxy_for(provider)
        while True:
            try:
                return await self._http.request(
                    "POST" if body else "GET",
                    provider.url(path),
                    params=query,
                    data=body,
                    headers=headers,
                    timeout=timeout,
                    proxy=self._proxies[provider.base_url],
                    allow_redirects=False,  # so a key reaches no other host
                )
            except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError):
                if not _was_reused.get():
                    raise


def _failure(error: Exception, provider: Provider, idle_s: float) -> ModelError:
    url = urlsplit(provider.base_url)
    address = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"  # without any password
    match error:
        case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
            cause = getattr(error, "status", None) or getattr(error, "os_error", None)
            return Unreachable(
                "transient", f"cannot be reached through the proxy ({cause}). Check HTTPS_PROXY."
            )
        case aiohttp.ClientConnectorCertificateError():
            return Unreachable(
                "setup",
                f"has a certificate that cannot be trusted at {address} "
                f"({error.certificate_error}). If its authority is yours, set SSL_CERT_FILE.",
            )
        case aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError():
            cause = getattr(error, "os_error", None) or "no answer in time"
            step = "the network" if provider.preset.is_hosted else "that its server runs there"
            return Unreachable(
                "transient", f"cannot be reached at {address} ({cause}). Check {step}."
            )
        case TimeoutError():
            return ModelError("transient", f"sent nothing for {idle_s:g} s.")
        case ValueError():
            return ModelError("setup", "has a malformed `base_url`, key or proxy. Correct it.")
    return ModelError("transient", f"lost the connection ({type(error).__name__}).")


async def _check_status(response: aiohttp.ClientResponse) -> None:
    if 300 <= response.status < 400:
        target = response.headers.get("Location", "elsewhere")
        raise ModelError("setup", f"redirects to {target}. Set `base_url` to the final address.")
    if response.status != 200:
        body = await _read_up_to(response, MAX_ERROR_BYTES)
        raise errors.from_response(response.status, response.headers, body)


async def _read_up_to(response: aiohttp.ClientResponse, size: int) -> bytes:
    body = bytearray()
    while len(body) < size and (chunk := await response.content.readany()):
        body += chunk
    return bytes(body)


async def _read_events(response: aiohttp.ClientResponse, decoder: Decoder) -> None:
    splitter, content = EventSplitter(), response.content
    # The first token goes out before the rest of a burst is parsed.
    decoder.feed(splitter.feed(await content.read(FIRST_READ_BYTES)))
    await asyncio.sleep(0)
    while not decoder.is_done:
        chunk = await content.readany()
        decoder.feed(splitter.feed(chunk) if chunk else splitter.finish())
        if not chunk:
            return
        if content.total_bytes > MAX_STREAM_BYTES:
            raise ModelError("request", f"sent a reply of over {MAX_STREAM_BYTES // MB} MB.")
    if not content.is_eof():
        # The connection can be used again only if the end of the body is read too.
        with suppress(TimeoutError, aiohttp.ClientError):
            await asyncio.wait_for(content.wait_eof(), LINGER_S)
