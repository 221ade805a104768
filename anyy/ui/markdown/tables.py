"""Tables that fit their width."""

from itertools import zip_longest

from anyy.ui.lines import WRAPPED, Line, split, styled, width_of, wrap

NARROWEST_COLUMN = 6
BAR = ("rule", "│")


def table_lines(rows: list[list[Line]], alignments: list[str], width: int) -> list[Line]:
    """The first row is the head."""
    head, *body = rows
    head = [styled(cell, "strong") for cell in head]
    wanted = [max(1, *map(width_of, column)) for column in zip(*rows, strict=True)]
    room = width - 3 * len(wanted) - 1
    if sum(min(each, NARROWEST_COLUMN) for each in wanted) > room:
        return _records(head, body, width)
    widths = _shares(wanted, room)
    drawn = [_row(cells, widths, alignments) for cells in body]
    between = [_rule("├┼┤", widths)] if any(len(row) > 1 for row in drawn) else []
    lines = [_rule("╭┬╮", widths), *_row(head, widths, alignments)]
    for index, row in enumerate(drawn):
        lines += [*(between if index else [_rule("├┼┤", widths)]), *row]
    return [*lines, _rule("╰┴╯", widths)]


def _shares(wanted: list[int], room: int) -> list[int]:
    """Narrow columns get what they want, and wide ones share the rest."""
    widths = wanted.copy()
    for done, column in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[column] = min(wanted[column], room // (len(wanted) - done))
        room -= widths[column]
    return widths


def _row(cells: list[Line], widths: list[int], alignments: list[str]) -> list[Line]:
    lines = []
    for parts in zip_longest(*map(wrap, cells, widths)):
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
        for name, value in zip(head, row, strict=True):
            lines += wrap([*name, ("faint", ": "), *value], width)
        lines.append([])
    return lines[:-1]
