"""HTML as text for a model. Its libraries are slow to import, and its work blocks."""

import re
from contextlib import suppress
from html.parser import HTMLParser

from bs4 import BeautifulSoup, UnicodeDammit
from markdownify import MarkdownConverter
from yarl import URL

NOT_CONTENT = ("script", "style", "noscript", "template", "svg", "iframe", "nav", "button")
INLINE = ("a", "b", "code", "em", "i", "small", "span", "strong", "sub", "sup")
MARKDOWN_TAGS = 60_000  # Markdown needs a tree, which for more takes many seconds
NUMBERED_NODES = 1_000  # markdownify numbers a list in quadratic time


def text_of(body: bytes, charset: str | None, url: URL) -> str:
    html = UnicodeDammit(body, [charset] if charset else [], is_html=True).unicode_markup or ""
    try:
        text = _markdown(html, url) if html.count("<") <= MARKDOWN_TAGS else _plain(html)
    except RecursionError:  # tags left open nest without end
        text = _plain(html)
    return re.sub(r"\n\s*\n", "\n\n", text).strip()


def _markdown(html: str, url: URL) -> str:
    soup = BeautifulSoup(html, "lxml")  # html.parser nests items and cells left unclosed
    title = soup.title.extract().get_text().strip() if soup.title else ""
    for tag in soup.find_all(NOT_CONTENT):
        tag.clear()
    for tag in soup.find_all(["a", "img"]):
        key = "href" if tag.name == "a" else "src"
        tag[key] = _absolute(str(tag.get(key, "")), url)
    for tag in soup.find_all("ol"):
        if len(tag.contents) > NUMBERED_NODES:
            tag.name = "ul"
    converter = MarkdownConverter(
        heading_style="ATX", escape_underscores=False, escape_asterisks=False
    )
    return f"{title}\n\n{converter.convert_soup(soup)}"


def _absolute(link: str, base: URL) -> str:
    with suppress(ValueError):
        if link and not link.startswith(("#", "data:", "javascript:")):
            return str(base.join(URL(link)))
    return ""


def _plain(html: str) -> str:
    words = _Words()
    words.feed(html)
    words.close()
    return "".join(words.pieces)


class _Words(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._skipping: str | None = None

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in NOT_CONTENT:
            self._skipping = self._skipping or tag
        elif tag not in INLINE:
            self.pieces.append("\t" if tag in ("td", "th") else "\n")

    def handle_endtag(self, tag: str) -> None:
        if tag == self._skipping:
            self._skipping = None

    def handle_data(self, data: str) -> None:
        if not self._skipping:
            self.pieces.append(data)
