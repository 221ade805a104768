"""Text as search compares it."""

import re
import unicodedata

import orjson

from anyy.conversation.entries import Entry, ToolCall

ACCENTS = re.compile("[\u0300-\u036f]")
# Hangul, kana and Han, where one or two characters are a word.
SYLLABIC = re.compile("[\u3040-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff]+")
PIECE = 50_000
SEARCH_TOOL = "search_sessions"


def searched_in(entry: Entry) -> str:
    """Searches and what they returned are left out, or each would find the ones before it."""
    if entry.kind in ("nudge", "model") or entry.tool == SEARCH_TOOL:
        return ""
    arguments = (_arguments_of(call) for call in entry.calls if call.name != SEARCH_TOOL)
    names = (file.name for file in entry.attachments)
    return "\n".join(filter(None, [entry.text, *arguments, *names]))


def _arguments_of(call: ToolCall) -> str:
    """Their values, without the names and JSON's escapes."""
    try:
        values, pending = [], [orjson.loads(call.arguments)]
    except orjson.JSONDecodeError:
        return call.arguments
    for value in pending:
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        else:
            values.append(str(value))
    return "\n".join(values)


def fold(text: str) -> str:
    """Drop case, accents and width: "Größe" becomes "grosse"."""
    text = text.replace("\0", " ")
    if text.isascii():
        return text.lower()
    bare = ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare)


def spread(folded: str) -> str:
    """Put spaces around syllabic characters, so that one or two of them make a trigram."""
    if folded.isascii():
        return folded
    # Each character briefly becomes an object, so this goes piece by piece. NUL is not in folded
    # text, and marks the ends of a run until the halves of one that was split have met again.
    marked = "".join(
        SYLLABIC.sub(lambda run: f"\0{' '.join(run[0])}\0", folded[start : start + PIECE])
        for start in range(0, len(folded), PIECE)
    )
    return marked.replace("\0\0", " ").replace("\0", " ")


def snippet(text: str, folded_position: int, length: int) -> str:
    """One line of the text around a position in its folded form."""
    position = _unfolded(text, folded_position)
    start = max(0, min(position - length // 4, len(text) - length))
    if start and (space := text.find(" ", start, position)) >= 0:
        start = space
    line = " ".join(text[start : start + length].split())
    return ("…" if start else "") + line + ("…" if start + length < len(text) else "")


def _unfolded(text: str, folded_position: int) -> int:
    if text.isascii():
        return folded_position
    position = 0
    for step in (4096, 64, 1):
        while position < len(text):
            size = len(fold(text[position : position + step]))
            if size > folded_position:
                break
            position, folded_position = position + step, folded_position - size
    return position
