"""One bounded HTTP request for a tool, and a page as readable text."""

import re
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
NOT_CONTENT = ["script", "style", "noscript", "template", "svg", "iframe", "nav", "button"]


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
        return _markdown(page)
    text = page.body.decode("utf-8-sig", "replace")
    with suppress(LookupError):
        text = page.body.decode(page.charset, "replace") if page.charset else text
    if "\0" in text:
        raise Invalid(f"{page.url} is {page.media_type}, not text. Download it with a command.")
    return text


def _markdown(page: Page) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    soup = BeautifulSoup(page.body, "html.parser", from_encoding=page.charset)
    title = soup.title.extract().get_text().strip() if soup.title else ""
    for tag in soup.find_all(NOT_CONTENT):
        tag.clear()
    for tag in soup.find_all(["a", "img"]):
        key = "href" if tag.name == "a" else "src"
        tag[key] = _absolute(str(tag.get(key, "")), page.url)
    converter = MarkdownConverter(
        heading_style="ATX", escape_underscores=False, escape_asterisks=False
    )
    try:
        text = converter.convert_soup(soup)
    except RecursionError:  # tags left open nest without end
        text = soup.get_text("\n")
    return re.sub(r"\n\s*\n", "\n\n", f"{title}\n\n{text}").strip()


def _absolute(link: str, base: URL) -> str:
    with suppress(ValueError):
        if link and not link.startswith(("#", "data:", "javascript:")):
            return str(base.join(URL(link)))
    return ""
