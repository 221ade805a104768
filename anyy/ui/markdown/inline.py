"""The parser, and the styles within a paragraph."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from anyy.ui.lines import Line, text_of

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

DEEPEST = 60  # the parser drops what is nested deeper
STYLES = {"strong": "strong", "em": "emphasis", "s": "struck", "link": "link"}
LINE_BREAK = re.compile(r"<br ?/?>")
BOLD = re.compile(r"\*\*([^*\s](?:[^*\n]*[^*\s])?)\*\*")
STAND_IN = "\x01"  # the parser takes it for a letter, and no harmless text holds it


@cache
def parser(*, inline: bool) -> "MarkdownIt":
    """Link definitions stay visible as text, since another piece may be the one that uses them."""
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("commonmark", {"html": False, "maxNesting": DEEPEST})
    markdown.enable(["table", "strikethrough"]).disable("reference")
    if not inline:
        markdown.core.ruler.disable("inline")
    return markdown


@lru_cache(maxsize=2_048)
def inline_spans(source: str) -> Line:
    line: Line = []
    styles: list[str] = []  # an empty one where the marks are shown as they are
    address, link_start = "", 0
    for token in parser(inline=True).parseInline(_with_firm_bold(source))[0].children or ():
        kind, text = token.type.rpartition("_")[0], token.content.replace(STAND_IN, "")
        if token.nesting > 0 and _is_literal(token.markup, line):
            styles.append("")
            line.append((" ".join(styles), token.markup))
        elif token.nesting < 0 and not styles[-1]:
            line.append((" ".join(styles), token.markup))
            styles.pop()
        elif token.nesting > 0:
            styles.append(STYLES[kind])
            if kind == "link":
                address, link_start = str(token.attrs["href"]), len(line)
        elif token.nesting < 0:
            styles.pop()
            if kind == "link" and text_of(line[link_start:]) != address.removeprefix("mailto:"):
                line.append(("faint", f" ({address})"))
        elif token.type == "image":
            line.append(("faint", f"[image: {text}] ({token.attrs['src']})"))
        elif token.type.endswith("break"):
            line.append(("", "\n"))
        elif token.type == "code_inline":
            line.append((" ".join([*styles, "code"]), text))
        else:
            line.append((" ".join(styles), LINE_BREAK.sub("\n", text)))
    return line


def _with_firm_bold(source: str) -> str:
    """Bold that ends in punctuation needs a space after it, which Japanese or Chinese lack."""
    return BOLD.sub(
        lambda bold: bold[0] if bold[0].isascii() else f"**{STAND_IN}{bold[1]}{STAND_IN}**", source
    )


def _is_literal(marks: str, before: Line) -> bool:
    """`__init__` and `2*3*4` are far more often meant as they stand."""
    last = before[-1][1][-1:] if before else ""
    return marks == "__" or (marks == "*" and last.isascii() and last.isalnum())
