"""Tables that fit their width."""

import re
from functools import lru_cache
from itertools import takewhile, zip_longest
from typing import NamedTuple

from anyy.ui.lines import WRAPPED, Line, cells, split, styled, text_of, width_of, wrap

NARROWEST_COLUMN = 6
BAR = ("rule", "│")
CELL_BORDER = re.compile(r"(?<!\\)\|")
CODE_SPAN = re.compile(r"`[^`]+`")
ROW_START = re.compile(r"^([\s>]*\|?)")
DASHES = re.compile(r"^:?-+:?$")


class Stretch(NamedTuple):
    """Some rows of a long table, which are laid out apart from the others."""

    widest: tuple[int, ...] = ()  # the widest cell of each column, in the whole table
    is_first: bool = True
    is_last: bool = True


def mended_row(source: str, columns: int) -> str:
    """Models forget to escape pipes, and the parser drops the cells that a row has too many."""
    _, lead, row = ROW_START.split(source, maxsplit=1)
    row = row.rstrip().removesuffix("|")
    if len(CELL_BORDER.split(row)) <= columns:
        return source
    row = CODE_SPAN.sub(lambda code: CELL_BORDER.sub(r"\\|", code[0]), row)
    texts = CELL_BORDER.split(row)
    return lead + "|".join([*texts[: columns - 1], r"\|".join(texts[columns - 1 :])])


@lru_cache(maxsize=1_024)
def widest_cells(source: str) -> list[int]:
    """For the rows that it starts with. Markup counts too, which spares parsing them."""
    lines = takewhile(lambda line: "|" in line, source.split("\n"))
    rows = (CELL_BORDER.split(line.strip().removeprefix("|")) for line in lines)
    columns = zip_longest(*rows, fillvalue="")
    return [max(cells(DASHES.sub("", cell.strip())) for cell in column) for column in columns]


def table_lines(
    rows: list[list[Line]], alignments: list[str], width: int, stretch: Stretch | None
) -> list[Line]:
    """The first row is the head."""
    widest, is_first, is_last = stretch or Stretch()
    head, *body = rows
    head = [styled(cell, "strong") for cell in head]
    wanted = [
        max(1, *widest[index : index + 1], *map(width_of, column))
        for index, column in enumerate(zip(*rows, strict=True))
    ]
    room = width - 3 * len(wanted) - 1
    if sum(min(each, NARROWEST_COLUMN) for each in wanted) > room:
        return _records(head, body, width)[1 if is_first else 0 :]
    widths = _shares(wanted, room)
    is_ruled = widths != wanted or any("\n" in text_of(cell) for row in body for cell in row)
    lines = [_rule("╭┬╮", widths), *_row(head, widths, alignments)] if is_first else []
    for index, row in enumerate(body):
        if is_ruled or (is_first and not index):
            lines.append(_rule("├┼┤", widths))
        lines += _row(row, widths, alignments)
    return [*lines, _rule("╰┴╯", widths)] if is_last else lines


def _shares(wanted: list[int], room: int) -> list[int]:
    """Narrow columns get what they want, and wide ones share the rest."""
    widths = wanted.copy()
    for done, column in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[column] = min(wanted[column], room // (len(wanted) - done))
        room -= widths[column]
    return widths


def _row(row: list[Line], widths: list[int], alignments: list[str]) -> list[Line]:
    lines = []
    for parts in zip_longest(*map(wrap, row, widths)):
        line = [BAR]
        for part, width, alignment in zip(parts, widths, alignments, strict=True):
            shown = [span for span in split(part or [], width)[0] if span != WRAPPED]
            spare = width - width_of(shown)
            before = {"right": spare, "center": spare // 2}.get(alignment, 0)
            line += [("", " " * (before + 1)), *shown, ("", " " * (spare - before + 1)), BAR]
        lines.append(line)
    return lines


def _rule(corners: str, widths: list[int]) -> Line:
    left, middle, right = tuple(corners)
    return [("rule", left + middle.join("─" * (width + 2) for width in widths) + right)]


def _records(head: list[Line], body: list[list[Line]], width: int) -> list[Line]:
    """Where the columns do not fit, each row becomes a list of its values."""
    lines: list[Line] = []
    for row in body or [[[] for _ in head]]:
        lines.append([])
        for name, value in zip(head, row, strict=True):
            lines += wrap([*name, ("faint", ": "), *value], width)
    return lines
