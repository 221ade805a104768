"""Cuts Markdown into short pieces that are laid out one by one.

A stream then costs only its last piece, and a long reply only the pieces on screen.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from anyy.ui.markdown.tables import Stretch, widest_cells

SOFT_LIMIT = 1_000  # past this, a piece ends at the next place that leaves no visible seam
HARD_LIMIT = 3_000  # past this, it ends at the next line

LINE = re.compile(
    rf"[^\n]{{0,{HARD_LIMIT}}}(?:\n|\Z)|[^\n]{{1,{HARD_LIMIT}}} |[^\n]{{{HARD_LIMIT}}}"
)
FENCE = re.compile(r"(?P<before> *(?:(?:[-*+]|\d+[.)]) +)?)(?P<marks>`{3,}(?!.*`)|~{3,})")
LIST_ITEM = re.compile(r"([-*+]|\d+[.)]) ")
TABLE_RULE = re.compile(r"(?=.*\|)[ |:]*-[ |:-]*\s*")


class Piece(NamedTuple):
    start: int
    text: str = ""
    fence: str = ""  # the opening line of a code block that it continues
    table: str = ""  # the head of a table that it continues
    is_spaced: bool = False  # whether an empty row goes before it
    stretch: Stretch | None = None  # of the table that it starts with, if that spans pieces


def split(text: str, earlier: Sequence[Piece] = ()) -> list[Piece]:
    """`earlier` is the result for a start of this text."""
    # A line that was still growing may have decided the last cut wrongly.
    settled = earlier[:-2]
    runs: list[list[Piece]] = []
    for piece in (*settled, *_pieces(text, earlier[-2] if settled else Piece(0))):
        if not piece.table:
            runs.append([])
        runs[-1].append(piece)
    return [piece for run in runs for piece in _as_one_table(run)]


def _as_one_table(run: list[Piece]) -> list[Piece]:
    if len(run) == 1:
        return [run[0]._replace(stretch=None)]
    columns = zip_longest(*(widest_cells(piece.text) for piece in run), fillvalue=0)
    wanted = tuple(map(max, columns))
    return [
        piece._replace(stretch=Stretch(wanted, piece is run[0], piece is run[-1])) for piece in run
    ]


def _pieces(text: str, piece: Piece) -> Iterator[Piece]:
    fence, table, table_start, previous = piece.fence, piece.table, piece.start, ""
    for match in LINE.finditer(text, piece.start):
        line, size = match[0], match.start() - piece.start
        is_blank, follows_blank = not line.strip(), previous.isspace()
        closes = bool(fence) and _closes(line, fence)
        is_rule = not (fence or table) and "|" in previous and TABLE_RULE.fullmatch(line)
        if is_rule:
            table, table_start = previous + line, match.start() - len(previous)
        elif "|" not in line or LIST_ITEM.match(line):
            table = ""
        if table and table_start > piece.start and size > HARD_LIMIT:  # a long table starts a piece
            yield piece._replace(text=text[piece.start : table_start])
            piece, size = Piece(table_start, is_spaced=True), match.start() - table_start

        starts_block = follows_blank and not line[:1].isspace()
        is_seamless = size > SOFT_LIMIT and (starts_block or (not fence and LIST_ITEM.match(line)))
        if (is_seamless or size > HARD_LIMIT) and not (is_blank or closes or is_rule):
            yield piece._replace(text=text[piece.start : match.start()])
            piece = Piece(match.start(), "", fence, table, follows_blank and not fence)

        if fence:
            fence = "" if closes else fence
        elif opening := FENCE.match(line):
            fence, table = " " * opening.end("before") + line[opening.end("before") :], ""
        previous = line
    if text[piece.start :].strip():
        yield piece._replace(text=text[piece.start :])


def _closes(line: str, fence: str) -> bool:
    opening, marks = FENCE.match(fence), line.strip()
    if not (opening and marks.startswith(opening["marks"]) and not marks.strip(marks[0])):
        return False
    return len(line) - len(line.lstrip()) < opening.end("before") + 4
