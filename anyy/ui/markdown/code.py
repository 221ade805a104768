"""Coloured code."""

from functools import cache, lru_cache
from itertools import groupby
from typing import TYPE_CHECKING

from anyy.ui.lines import Span
from anyy.ui.text import harmless

if TYPE_CHECKING:
    from pygments.lexer import Lexer

HIGHLIGHT_LIMIT = 10_000  # characters; some lexers take quadratic time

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
