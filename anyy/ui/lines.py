"""Styled lines, measured in terminal cells."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

import wcwidth

from anyy.ui.text import harmless

Span = tuple[str, str]  # style names separated by spaces, and text
Line = list[Span]

MARGIN = "margin"  # the style of decoration, which a copy leaves out
WRAPPED: Span = ("wrapped", "")  # ends a row that the next one continues
TAB = 4
INSIDE_A_WORD = re.compile("[!-~]{2}")
# A joiner that is not between emoji, or letters that join, would hide the next character's width.
JOINABLE = "[\u0600-\u0dff\u2190-\u2bff\ufe0f\U0001f300-\U0001faff]"
STRAY_JOINER = re.compile(f"\u200d(?:(?!{JOINABLE})|(?<!{JOINABLE}.))")


def cells(text: str) -> int:
    return len(text) if text.isascii() else wcwidth.width(text, control_codes="ignore")


def width_of(line: Line) -> int:
    return sum(cells(text) for _, text in line)


def text_of(line: Line) -> str:
    return "".join(text for _, text in line)


def flat(text: str) -> str:
    return _printable(text).replace("\n", " ")


def styled(line: Line, style: str) -> Line:
    """The line on top of that style."""
    return [span if span == WRAPPED else (f"{style} {span[0]}", span[1]) for span in line]


def split(line: Line, column: int) -> tuple[Line, Line]:
    """What fits before the column, and the rest. No character is cut in two."""
    for index, (style, text) in enumerate(line):
        if (needed := cells(text)) > column:
            count = _fitting(text, column)
            return (
                [*line[:index], (style, text[:count])],
                [(style, text[count:]), *line[index + 1 :]],
            )
        column -= needed
    return line, []


def clip(line: Line, width: int) -> Line:
    """Any text as one harmless row, with an ellipsis where it is too long."""
    line = [(style, flat(text[: 8 * width])) for style, text in line]
    if width_of(line) <= width:
        return line
    kept, rest = split(line, max(width - 1, 0))
    return [*kept, (rest[0][0], "…")] if width > 0 else []


def pad(line: Line, width: int, style: str = MARGIN) -> Line:
    return [*line, (style, " " * (width - width_of(line)))]


def spread(left: Line, right: Line, width: int, filler: Span = ("", " ")) -> Line:
    """One row with `right` at its end. `left` gives way first."""
    right = clip(right, width * 2 // 3)
    left = clip(left, width - width_of(right) - 1)
    return [*left, (filler[0], filler[1] * (width - width_of(left) - width_of(right))), *right]


def indent(lines: Iterable[Line], first: Span, rest: Span | None = None) -> list[Line]:
    rest = rest or (MARGIN, " " * cells(first[1]))
    return [[rest if index else first, *line] for index, line in enumerate(lines)]


def wrap(spans: Iterable[Span], width: int) -> list[Line]:
    """Any text as harmless rows. The spaces at a break stay, hanging past the width."""
    return [row for line in _source_lines(spans) for row in _rows(line, max(width, 2))]


def _printable(text: str) -> str:
    return STRAY_JOINER.sub("", harmless(text)).replace("\t", " " * TAB)


def _source_lines(spans: Iterable[Span]) -> Iterator[Line]:
    line: Line = []
    for style, text in spans:
        for index, part in enumerate(_printable(text).split("\n")):
            if index:
                yield line
                line = []
            if part:
                line.append((style, part))
    yield line


def _rows(line: Line, width: int) -> Iterator[Line]:
    text = text_of(line)
    if cells(text) <= width:
        yield line
        return
    ends = list(accumulate(len(part) for _, part in line))
    start = 0
    for stop in _breaks(text, width):
        row: Line = []
        while start < stop:
            index = bisect_right(ends, start)
            end = min(ends[index], stop)
            row.append((line[index][0], text[start:end]))
            start = end
        yield [*row, WRAPPED] if stop < len(text) else row


def _breaks(text: str, width: int) -> Iterator[int]:
    # Unicode would also break at slashes and dashes, which tears paths and addresses.
    places = {
        at.index
        for at in wcwidth.iter_line_breaks(text)
        if not INSIDE_A_WORD.match(text, at.index - 1)
    }
    allowed = sorted({0, len(text), *places, *(spaces.end() for spaces in re.finditer(" +", text))})
    start = 0
    while start < len(text):
        limit = start + max(_fitting(text[start : start + 8 * width], width), 1)
        while text.startswith(" ", limit):
            limit += 1
        nearest = allowed[bisect_right(allowed, limit) - 1]
        start = nearest if text[start:nearest].strip() else limit
        yield start


def _fitting(text: str, width: int) -> int:
    """How many characters fit."""
    if text.isascii():
        return min(len(text), max(width, 0))
    count = 0
    for grapheme in wcwidth.iter_graphemes(text):
        width -= cells(grapheme)
        if width < 0:
            break
        count += len(grapheme)
    return count
