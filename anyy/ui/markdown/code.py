"""Coloured code and diffs."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby
from typing import TYPE_CHECKING

from anyy.ui.lines import MARGIN, Line, Span, indent, pad, styled, wrap
from anyy.ui.text import harmless

if TYPE_CHECKING:
    from pygments.lexer import Lexer

HIGHLIGHT_LIMIT = 10_000  # characters; some lexers take quadratic time
HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@")
SIGN_STYLES = {"+": "added", "-": "removed"}

# The first entry that a token's name starts with gives its style.
STYLES = {
    "Token.Comment": "comment",
    "Token.Keyword": "keyword",
    "Token.Operator.Word": "keyword",
    "Token.Literal.Number": "number",
    "Token.Literal": "string",
    "Token.Name.Function": "name",
    "Token.Name.Class": "name",
    "Token.Name.Builtin": "name",
    "Token.Name.Decorator": "name",
    "Token.Name.Tag": "name",
    "Token.Generic.Inserted": "good",
    "Token.Generic.Deleted": "bad",
    "Token.Generic": "name",
}


def highlight(code: str, language: str) -> list[Span]:
    lexer = _lexer(language.lower()) if 0 < len(code) < HIGHLIGHT_LIMIT else None
    if lexer is None:
        return [("", code)]
    # Joining the tokens of one style puts back together the emoji that a lexer takes apart.
    runs = groupby(lexer.get_tokens(harmless(code)), key=lambda token: _style(token[0]))
    return [(style, "".join(text for _, text in tokens)) for style, tokens in runs]


def diff_lines(diff: str, width: int) -> list[Line]:
    """A unified diff, from its first hunk on."""
    if diff.startswith("--- "):
        diff = diff[diff.find("\n@@") + 1 :]
    numbered = list(_numbered(diff.removesuffix("\n").split("\n")))
    digits = max((len(number) for number, _, _ in numbered), default=0)
    lines: list[Line] = []
    for number, sign, text in numbered:
        rows = indent(wrap([("", text)], width - digits - 2), ("", sign), (MARGIN, sign))
        rows = indent(rows, (f"faint {MARGIN}", f"{number:>{digits}} "))
        lines += (styled(pad(row, width), SIGN_STYLES.get(sign, "")) for row in rows)
    return lines


def _numbered(diff: list[str]) -> Iterator[tuple[str, str, str]]:
    """Each line's number, sign and text. Only a removed line has its number in the old file."""
    old = new = 1
    for index, line in enumerate(diff):
        sign = line[:1]
        if hunk := HUNK.fullmatch(line):
            old, new = int(hunk[1]), int(hunk[2])
            if index:
                yield "⋮", " ", ""
        elif sign in ("+", "-", " "):
            yield str(old if sign == "-" else new), sign, line[1:]
            old, new = old + (sign != "+"), new + (sign != "-")
        else:
            yield "", " ", line


@lru_cache(maxsize=64)
def _lexer(language: str) -> "Lexer | None":
    from pygments import lexers

    # Asking for an unknown name would search every installed package for plugins.
    if any(language in aliases for _, aliases, _, _ in lexers.get_all_lexers(plugins=False)):
        return lexers.get_lexer_by_name(language, stripnl=False, ensurenl=False)
    return None


@cache
def _style(kind: object) -> str:
    return next((style for name, style in STYLES.items() if str(kind).startswith(name)), "")
