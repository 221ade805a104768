"""One bounded HTTP request for a tool, and a page as readable text."""

from contextlib import suppress
from typing import NamedTuple

import aiohttp
from yarl import URL

from anyy import __version__
from anyy.conversation.errors import Failed, Invalid, TooLarge
from anyy.conversation.limits import ATTACHMENT_BYTES, MB

TIMEOUT_S = 30
MAX_HTML_BYTES = 5 * MB
REDIRECTS = (301, 302, 303, 307, 308)


class Page(NamedTuple):
    url: URL
    status: int
    media_type: str
    charset: str | None
    location: str | None  # where it redirects to
    body: bytes


async def get(
    url: URL, headers: dict[str, str] | None = None, connector: aiohttp.BaseConnector | None = None
) -> Page:
    """A redirect is returned, not followed."""
    headers = {"User-Agent": f"anyy/{__version__}"} | (headers or {})
    try:
        async with (
            aiohttp.ClientSession(
                connector=connector, timeout=aiohttp.ClientTimeout(TIMEOUT_S)
            ) as http,
            http.get(url, headers=headers, allow_redirects=False) as response,
        ):
            location = response.headers.get("Location") if response.status in REDIRECTS else None
            body = b"" if location else await _body(response)
            return Page(
                url, response.status, response.content_type, response.charset, location, body
            )
    except TimeoutError:
        raise Failed(f"{url.host} did not answer in full within {TIMEOUT_S} s.") from None
    except (aiohttp.ClientError, ValueError) as error:
        raise Failed(f"Cannot fetch from {url.host}: {error}") from None


async def _body(response: aiohttp.ClientResponse) -> bytes:
    limit = MAX_HTML_BYTES if "html" in response.content_type else ATTACHMENT_BYTES
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > limit:
            raise TooLarge(f"The page is over {limit // MB} MB. Download it with a command.")
    return bytes(body)


def readable(page: Page) -> str:
    """It blocks."""
    if "html" in page.media_type:
        from anyy.tools import html_text

        return html_text.text_of(page.body, page.charset, page.url)
    text = page.body.decode("utf-8-sig", "replace")
    with suppress(LookupError):
        text = page.body.decode(page.charset, "replace") if page.charset else text
    if "\0" in text:
        raise Invalid(f"{page.url} is {page.media_type}, not text. Download it with a command.")
    return text
