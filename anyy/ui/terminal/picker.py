"""A list to choose from, narrowed by typing."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from anyy.ui.lines import Line, cells, clip, pad, styled
from anyy.ui.terminal import keys

PAGE_ROWS = 10


class Choice(NamedTuple):
    value: str
    label: str
    detail: str = ""
    style: str = ""


def menu_lines(choices: Sequence[Choice], index: int | None, width: int, rows: int) -> list[Line]:
    first = max(min((index or 0) - rows // 2, len(choices) - rows), 0)
    shown = choices[first : first + rows]
    widest_detail = max((cells(each.detail) for each in shown), default=0)
    widest_label = max((cells(each.label[: 2 * width]) for each in shown), default=0)
    column = min(widest_label, width - 5 - min(widest_detail, width // 2))
    lines = []
    for position, choice in enumerate(shown, first):
        label = [(choice.style, choice.label)]
        if choice.detail:
            label = [*pad(clip(label, column), column), ("faint", f"  {choice.detail}")]
        mark = ("accent", "› " if position == index else "  ")
        line = clip([mark, *label], width)
        lines.append(styled(pad(line, width), "chosen") if position == index else line)
    return lines


class Picker:
    context = ""  # of the key table, for keys beyond those of every picker

    def __init__(self, title: str, choose: Callable[[str], None], rows: int = 12) -> None:
        self.title = title
        self._rows = rows
        self.query = ""
        self.index = 0
        self.is_open = True
        self.is_loading = True
        self._choose = choose
        self._offered: Sequence[Choice] = ()

    @property
    def choices(self) -> Sequence[Choice]:
        words = self.query.casefold().split()
        return [
            each
            for each in self._offered
            if all(word in f"{each.label} {each.detail}".casefold() for word in words)
        ]

    def offer(self, choices: Sequence[Choice], current: str | None = None) -> None:
        self._offered, self.is_loading = choices, False
        self.index = next((at for at, each in enumerate(self.choices) if each.value == current), 0)

    def heading(self) -> Line:
        return [("heading", self.title)]

    def prompt(self) -> Line:
        return [("", self.query) if self.query else ("faint", "Type to search")]

    def hint(self) -> str:
        return "↑↓ move · Enter choose · Esc close"

    def lines(self, width: int, room: int) -> list[Line]:
        """Narrowing the list does not shorten it, so the search stays where it is."""
        choices = self.choices
        rows = min(self._rows, room, max(len(self._offered), len(choices), 1))
        empty = [("faint", "  Loading…" if self.is_loading else "  Nothing here")]
        lines = menu_lines(choices, self.index, width, rows) or [empty]
        return lines + [[]] * (rows - len(lines))

    def press(self, key: str) -> None:
        is_bound = keys.dispatch(key, self.context, self) or keys.dispatch(key, "Picker", self)
        if not is_bound and len(key) == 1:
            self.search(self.query + key)

    def search(self, query: str) -> None:
        self.query, self.index = query, 0

    def move(self, step: int) -> None:
        self.index = max(min(self.index + step, len(self.choices) - 1), 0)

    # Keys

    def previous(self) -> None:
        self.move(-1)

    def next(self) -> None:
        self.move(1)

    def previous_page(self) -> None:
        self.move(-PAGE_ROWS)

    def next_page(self) -> None:
        self.move(PAGE_ROWS)

    def erase(self) -> None:
        self.search(self.query[:-1])

    def erase_all(self) -> None:
        self.search("")

    def confirm(self) -> None:
        if chosen := self.choices[self.index : self.index + 1]:
            self.close()
            self._choose(chosen[0].value)

    def close(self) -> None:
        self.is_open = False
