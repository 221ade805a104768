"""A unified diff, with line numbers and what changed within a line."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from anyy.ui.lines import MARGIN, Line, indent, pad, styled, wrap

HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@")
WORDS = re.compile(r"\w+|[^\x00-\x7f]+|.")  # other scripts and emoji stay whole
STYLES = {"+": "added", "-": "removed"}


class DiffLine(NamedTuple):
    number: str  # in the new file, or for a removed line in the old
    sign: str
    text: str


def without_head(diff: str) -> str:
    return diff[diff.find("\n@@") + 1 :] if diff.startswith("--- ") else diff


def diff_lines(diff: str, width: int) -> list[Line]:
    source = list(_numbered(without_head(diff)))
    partners = dict(_rewritten(source))
    digits = max((len(each.number) for each in source), default=0)
    lines: list[Line] = []
    for index, (number, sign, text) in enumerate(source):
        spans = _against(text, source[partners[index]].text) if index in partners else [("", text)]
        rows = indent(wrap(spans, width - digits - 2), ("", sign), (MARGIN, sign))
        rows = indent(rows, (f"faint {MARGIN}", f"{number:>{digits}} "))
        lines += (styled(pad(row, width), STYLES.get(sign, "")) for row in rows)
    return lines


def _numbered(diff: str) -> Iterator[DiffLine]:
    old = new = 1
    for index, line in enumerate(diff.removesuffix("\n").split("\n")):
        sign = line[:1]
        if hunk := HUNK.fullmatch(line):
            old, new = int(hunk[1]), int(hunk[2])
            if index:
                yield DiffLine("⋮", " ", "")
        elif sign in ("+", "-", " "):
            yield DiffLine(str(old if sign == "-" else new), sign, line[1:])
            old, new = old + (sign != "+"), new + (sign != "-")
        else:
            yield DiffLine("", " ", line)


def _rewritten(source: list[DiffLine]) -> Iterator[tuple[int, int]]:
    """Where as many lines come as go, each is paired with its other version."""
    for change in re.finditer(r"(-+)(\+*)", "".join(each.sign for each in source)):
        if len(change[1]) == len(change[2]):
            for old, new in zip(range(*change.span(1)), range(*change.span(2)), strict=True):
                yield from ((old, new), (new, old))


def _against(text: str, other: str) -> Line:
    """Marks the words between the start and the end that both share, if most is shared."""
    ours, theirs = WORDS.findall(text), WORDS.findall(other)
    start = _shared_start(ours, theirs)
    stop = len(ours) - _shared_start(ours[start:][::-1], theirs[start:][::-1])
    before, changed, after = map("".join, (ours[:start], ours[start:stop], ours[stop:]))
    is_similar = len(changed) < len((before + after).strip())
    return [("", before), ("changed" if is_similar else "", changed), ("", after)]


def _shared_start(ours: list[str], theirs: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, ours, theirs)))
