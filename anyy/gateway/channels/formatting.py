"""Markdown as text with styles beside it, so that a chat service has no markup to parse."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode as Node

Style = Literal["bold", "italic", "strikethrough", "code", "pre"]

STYLES: dict[str, Style] = {"strong": "bold", "em": "italic", "s": "strikethrough"}
FORMATTED_CHARACTERS = 150_000  # more than a chat is sent; the rest stays as written
DEEPEST = 20  # the parser drops what is nested deeper
ALIGNED_CHARACTERS = 30  # a longer cell does not widen its column
# The parser's own tables fill short rows up, which can make a small text huge.
TABLE = re.compile(r"\|.*\n\|[-:| ]+(?:\n\|.*)*")
CELL = re.compile(r"(?:\\\||[^|])+")
LANGUAGE = re.compile(r"[\w+#-]{0,30}", re.ASCII)


class Span(NamedTuple):
    text: str
    styles: frozenset[Style] = frozenset()
    language: str = ""  # of a `pre`


Text = Sequence[Span]


def plain(text: Iterable[Span]) -> str:
    return "".join(span.text for span in text)


def preformatted(text: str, language: str = "") -> Span:
    return Span(text, frozenset({"pre"}), language)


def stretch(text: Text, start: int, end: int) -> Iterator[Span]:
    """Like `plain(text)[start:end]`, with the styles."""
    for span in text:
        if piece := span.text[max(0, start) : max(0, end)]:
            yield span._replace(text=piece)
        start, end = start - len(span.text), end - len(span.text)


@lru_cache(maxsize=1)  # each part of a long reply asks again
def from_markdown(source: str) -> Text:
    """What cannot be formatted without loss stays as written."""
    from markdown_it.tree import SyntaxTreeNode

    tokens = _parser(inline=False).parse(source[:FORMATTED_CHARACTERS])
    if any(token.level >= DEEPEST - 2 for token in tokens):
        return [Span(source)]
    text = [*_blocks(SyntaxTreeNode(tokens).children), Span(source[FORMATTED_CHARACTERS:])]
    return text if plain(text).strip() else [Span(source)]


@cache
def _parser(*, inline: bool) -> "MarkdownIt":
    """HTML and link definitions stay visible as text."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": DEEPEST})
    parser.enable("strikethrough").disable("reference")
    return parser if inline else parser.disable("inline")


def _blocks(nodes: "list[Node]", margin: str = "", gap: str = "\n\n") -> Iterator[Span]:
    for index, node in enumerate(nodes):
        if index:
            yield Span(gap + margin)
        yield from _block(node, margin)


def _block(node: "Node", margin: str) -> Iterator[Span]:
    match node.type:
        case "heading":
            yield from _inline(node.children[0].content, margin, "bold")
        case "fence" | "code_block":
            language = LANGUAGE.findall(node.info.strip())[0]
            yield preformatted(node.content.removesuffix("\n"), language)
        case "blockquote":
            yield Span("▎ ")
            yield from _blocks(node.children, f"{margin}▎ ", "\n")
        case "bullet_list" | "ordered_list":
            yield from _blocks(node.children, margin, "\n")
        case "list_item":
            yield Span(f"{node.info}. " if node.info else "• ")
            yield from _blocks(node.children, f"{margin}    ", "\n")
        case "hr":
            yield Span("———")
        case "paragraph" if TABLE.fullmatch(source := node.children[0].content):
            yield preformatted(_aligned(source))
        case _:
            yield from _inline(node.children[0].content, margin)


def _inline(source: str, margin: str, *outer: Style) -> Iterator[Span]:
    """A link shows its address, so that the model cannot hide where it leads."""
    styles, address, label = list(outer), "", ""
    for token in _parser(inline=True).parseInline(source)[0].children or ():
        label += token.content
        if token.tag in STYLES and token.nesting > 0:
            styles.append(STYLES[token.tag])
        elif token.tag in STYLES:
            styles.pop()
        elif token.type == "link_open":
            address, label = str(token.attrs["href"]), ""
        elif token.type == "link_close":
            yield Span("" if label == address.removeprefix("mailto:") else f" ({address})")
        elif token.type == "image":
            yield Span(f"{token.content} ({token.attrs['src']})")
        elif token.type == "code_inline":  # Telegram lets no other style touch code
            yield Span(token.content, frozenset({"code"}))
        elif token.type.endswith("break"):
            yield Span(f"\n{margin}")
        else:
            yield Span(token.content, frozenset(styles))


def _aligned(table: str) -> str:
    head, _rule, *body = table.split("\n")
    rows = [
        [plain(_inline(cell.strip(), "")) for cell in CELL.findall(line.rstrip())]
        for line in (head, *body)
    ]
    widths: defaultdict[int, int] = defaultdict(int)
    for row in rows:
        for column, cell in enumerate(row):
            widths[column] = min(max(widths[column], len(cell)), ALIGNED_CHARACTERS)
    padded = ((cell.ljust(widths[column]) for column, cell in enumerate(row)) for row in rows)
    return "\n".join(" | ".join(cells).rstrip() for cells in padded)
