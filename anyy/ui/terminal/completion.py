"""Suggestions for the word at the cursor: commands, skills and files."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from anyy.ui.lines import Line
from anyy.ui.terminal.editor import Editor
from anyy.ui.terminal.picker import Choice, menu_lines
from anyy.ui.text import harmless

COMMAND = re.compile(r"/([\w.-]*)")
PATH = re.compile(r'(?:\A/attach +|(?:\A|\s)@)("[^"]*|\S*)\Z')
SEARCHED_FILES = 5_000
SKIPPED_FOLDERS = {"node_modules", "__pycache__", "venv", "target"}  # unless typed
ROWS = 8


class Usage(NamedTuple):
    argument: str  # in brackets if it is optional
    description: str
    synonyms: tuple[str, ...] = ()  # what other programs call it; typing one suggests it

    @property
    def needs_argument(self) -> bool:
        return self.argument[:1].isalpha()


def command_choice(name: str, usage: Usage) -> Choice:
    return Choice(f"/{name} ", f"/{name} {usage.argument}".strip(), usage.description)


class Completion:
    def __init__(self, editor: Editor, send: Callable[[], None]) -> None:
        self._choices: list[Choice] = []
        self._typed = ""
        self._editor = editor
        self._send = send
        self._commands: Mapping[str, Usage] = {}
        self._index = self._start = 0
        self._listings: dict[Path, list[str]] = {}

    @property
    def is_open(self) -> bool:
        """Text that came from elsewhere, such as the history or the queue, closes it."""
        return bool(self._choices) and self._typed == self._editor.before_cursor

    def update(self, commands: Mapping[str, Usage], cwd: str) -> None:
        typed = self._typed = self._editor.before_cursor
        self._commands, self._index = commands, 0
        if match := COMMAND.fullmatch(typed):
            self._start = 0
            names = _best(match[1], commands) or [
                name for name, usage in commands.items() if _best(match[1], usage.synonyms)
            ]
            self._choices = [command_choice(name, commands[name]) for name in names]
        elif match := PATH.search(typed):
            self._start = match.start(1)
            self._choices = self._files(cwd, match[1].lstrip('"'))
        else:
            self.dismiss()

    def lines(self, width: int) -> list[Line]:
        if not self.is_open:
            return []
        lines = menu_lines(self._choices, self._index, width, ROWS)
        if len(self._choices) > ROWS:
            lines.append([("faint", f"  {self._index + 1}/{len(self._choices)}")])
        return lines

    # Keys

    def previous(self) -> None:
        self._index = (self._index - 1) % len(self._choices)

    def next(self) -> None:
        self._index = (self._index + 1) % len(self._choices)

    def accept(self) -> None:
        value = self._choices[self._index].value
        self._editor.replace(self._start, self._editor.edit_pos, harmless(value))

    def confirm(self) -> None:
        typed = self._typed[self._start :]
        value = self._choices[self._index].value.strip()
        usage = self._commands.get(value[1:]) if self._start == 0 else None
        self.accept()
        if typed == value or (usage and not usage.needs_argument):
            self._send()

    def dismiss(self) -> None:
        self._choices = []
        self._listings.clear()

    def _files(self, cwd: str, typed: str) -> list[Choice]:
        folder, slash, name = typed.rpartition("/")
        root = Path(cwd, os.path.expanduser(folder + slash))
        if root not in self._listings:
            self._listings[root] = [
                path.encode(errors="replace").decode()
                for path in islice(_walk(root), SEARCHED_FILES)
            ]
        found = (each for each in self._listings[root] if name[:1] == "." or "/." not in f"/{each}")
        paths = (folder + slash + path for path in _best(name, found)[:100])
        return [Choice(_as_word(path), path) for path in paths]


def _best(typed: str, names: Iterable[str]) -> list[str]:
    """Exact matches, then starts, then any part."""
    typed = typed.casefold()

    def rank(name: str) -> tuple[bool, bool]:
        last = name.rstrip("/").rpartition("/")[2].casefold()
        return name.casefold() != typed, not last.startswith(typed)

    return sorted((name for name in names if typed in name.casefold()), key=rank)


def _walk(root: Path) -> Iterator[str]:
    """Nearest first. A folder's name ends with a slash."""
    folders = deque([""])
    while folders:
        folder = folders.popleft()
        _, subfolders, files = next(os.walk(root / folder), ("", [], []))
        for name in sorted(set(subfolders) - SKIPPED_FOLDERS):
            yield f"{folder}{name}/"
            if name[0] != ".":
                folders.append(f"{folder}{name}/")
        yield from (folder + name for name in sorted(files))


def _as_word(path: str) -> str:
    """A folder stays open, so that completion goes on inside it."""
    quote = '"' if " " in path else ""
    return quote + path if path.endswith("/") else f"{quote}{path}{quote} "
