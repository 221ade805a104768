"""The scrolling transcript. It lays out only the parts that are on screen."""

import sys
from collections.abc import Callable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from anyy.ui.lines import MARGIN, WRAPPED, Line, split, styled, text_of
from anyy.ui.terminal.outline import Outline
from anyy.ui.terminal.parts import MARGINS, Part, rows_of
from anyy.ui.terminal.view import View

STEP_ROWS = 3
LOAD_AHEAD_ENTRIES = 10


class Spot(NamedTuple):
    """A row's place. Text that arrives above or below does not change it."""

    number: int
    part: int = 0
    row: int = 0


class Point(NamedTuple):
    spot: Spot
    column: int


Row = tuple[Spot, Line]


class Transcript:
    def __init__(self, view: View, load_older: Callable[[], None]) -> None:
        self.view = view
        self.top: Spot | None = None  # None follows the end
        self._load_older = load_older
        self._outline = Outline()
        self._width, self._height = 80, 24
        self._shown: list[Row] = []
        self._open_folds: set[str] = set()
        self._clicked: set[tuple[int, int]] = set()  # parts that differ from their fold
        self._anchor: Point | None = None
        self._selection: tuple[Point, Point] | None = None
        self._was_following = True
        self._rows_owed = 0  # of a scroll that ran into a page still on its way

    def show(self, view: View) -> None:
        if not view.take_over(self.view):
            self._clicked.clear()
            self.follow()
        self.view = view

    def lines(self, width: int, height: int) -> list[Line]:
        self._width, self._height = max(width - MARGINS, 2), height
        if self.top and self._rows_owed:
            self.scroll(0)
        rows = list(islice(self._from(self.top), height + 1)) if self.top else []
        if len(rows) <= height and not self._anchor:
            self.top = None
            rows = list(islice(self._before(Spot(self.view.end_number + 1)), height))[::-1]
        self._shown = rows[:height]
        first = rows[0][0].number if rows else self.view.first_number
        if self.view.older_cursor and first < self.view.first_number + LOAD_AHEAD_ENTRIES:
            self._load_older()
        return [self._with_selection(*row) for row in self._shown]

    # Keys

    def page_up(self) -> None:
        self.scroll(-max(self._height - 2, 1))

    def page_down(self) -> None:
        self.scroll(max(self._height - 2, 1))

    def step_up(self) -> None:
        self.scroll(-STEP_ROWS)

    def step_down(self) -> None:
        self.scroll(STEP_ROWS)

    def follow(self) -> None:
        self.top, self._rows_owed = None, 0
        self.unselect()

    def fold_output(self) -> None:
        self._toggle("output")

    def fold_thinking(self) -> None:
        self._toggle("thinking")

    def scroll(self, rows: int) -> None:
        if not (top := self.top or (self._shown[0][0] if self._shown else None)):
            return
        if rows <= 0:
            rows -= self._rows_owed
            passed = list(islice(self._before(top), -rows))
        else:
            passed = list(islice(self._from(top), 1, rows + 1))
        self.top = passed[-1][0] if passed else top
        self._rows_owed = -rows - len(passed) if rows < 0 and self.view.older_cursor else 0

    def _toggle(self, fold: str) -> None:
        self._open_folds ^= {fold}
        self._clicked.clear()

    # The mouse

    def press(self, column: int, row: int) -> None:
        """Holds the text still while it is being selected."""
        self._selection = None
        if row < len(self._shown):
            self._was_following, self.top = self.top is None, self._shown[0][0]
            self._anchor = Point(self._shown[row][0], column)

    def drag(self, column: int, row: int) -> None:
        if self._anchor and self._shown:
            point = Point(self._shown[min(row, len(self._shown) - 1)][0], column)
            self._selection = min(self._anchor, point), max(self._anchor, point)
            if row == 0 or row >= self._height:
                self.scroll(1 if row else -1)

    def release(self) -> str:
        """Returns the text that was selected. A plain click folds or unfolds a part."""
        anchor, self._anchor = self._anchor, None
        if anchor is None:
            return ""
        number, index, _ = anchor.spot
        clicked = self._outline.parts_of(self.view, number)[index : index + 1]
        if not self._selection and clicked and clicked[0].fold:
            self._clicked ^= {(number, index)}
        elif self._was_following:
            self.top = None
        return self._text_between(*self._selection) if self._selection else ""

    def unselect(self) -> None:
        self._anchor = self._selection = None

    def _text_between(self, start: Point, end: Point) -> str:
        text = ""
        for spot, line in takewhile(lambda row: row[0] <= end.spot, self._from(start.spot)):
            text += text_of([span for span in self._cut(spot, line)[1] if MARGIN not in span[0]])
            text += "" if WRAPPED in line else "\n"
        return text.strip("\n")

    def _with_selection(self, spot: Spot, line: Line) -> Line:
        before, selected, after = self._cut(spot, line)
        return [*before, *styled(selected, "selected"), *after]

    def _cut(self, spot: Spot, line: Line) -> tuple[Line, Line, Line]:
        if not (self._selection and self._selection[0].spot <= spot <= self._selection[1].spot):
            return line, [], []
        start, end = self._selection
        line, after = split(line, end.column + 1) if spot == end.spot else (line, [])
        before, line = split(line, start.column) if spot == start.spot else ([], line)
        return before, line, after

    # Walking the rows

    def _from(self, start: Spot) -> Iterator[Row]:
        for number in range(start.number, self.view.end_number + 1):
            parts = self._outline.parts_of(self.view, number)
            for index in range(start.part if number == start.number else 0, len(parts)):
                rows = self._rows(parts[index], number, index)
                first = start.row if (number, index) == start[:2] else 0
                for row in range(first, len(rows)):
                    yield Spot(number, index, row), rows[row]

    def _before(self, stop: Spot) -> Iterator[Row]:
        """Nearest first."""
        for number in range(min(stop.number, self.view.end_number), self.view.first_number - 2, -1):
            parts = self._outline.parts_of(self.view, number)
            count = stop.part + 1 if number == stop.number else sys.maxsize
            for index in reversed(range(min(count, len(parts)))):
                rows = self._rows(parts[index], number, index)
                count = stop.row if (number, index) == stop[:2] else sys.maxsize
                for row in reversed(range(min(count, len(rows)))):
                    yield Spot(number, index, row), rows[row]

    def _rows(self, part: Part, number: int, index: int) -> list[Line]:
        is_open = (part.fold in self._open_folds) != ((number, index) in self._clicked)
        return rows_of(part, self._width, is_open)
