"""Unified diffs, in bounded time."""

import difflib
import io
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

MATCHED_LINES = 4_000  # difflib can take quadratic time


def unified(name: str, before: str, after: str) -> str:
    old, new = (io.StringIO(text, newline="\n").readlines() for text in (before, after))
    lines = [f"--- {name}\n", f"+++ {name}\n"]
    for hunk in _Matcher(old, new).get_grouped_opcodes():
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        lines.append(f"@@ -{_range(old_start, old_end)} +{_range(new_start, new_end)} @@\n")
        for kind, i, i_end, j, j_end in hunk:
            lines += _marked(" " if kind == "equal" else "-", old[i:i_end])
            lines += _marked("+", [] if kind == "equal" else new[j:j_end])
    return "".join(lines).encode(errors="replace").decode()


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _marked(mark: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield mark + line + ("" if line.endswith("\n") else "\n\\ No newline at end of file\n")


class _Matcher(difflib.SequenceMatcher[str]):
    """Looks only between the first and the last change, and less hard if they are far apart."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[difflib.Match]:
        start = _common_start(self._old, self._new)
        end = _common_start(self._old[start:][::-1], self._new[start:][::-1])
        old, new = (lines[start : len(lines) - end] for lines in (self._old, self._new))
        blocks = [
            (0, 0, start),
            *((start + i, start + j, size) for i, j, size in _common_runs(old, new)),
            (start + len(old), start + len(new), end),
        ]
        return [difflib.Match(*block) for block in blocks]


def _common_start(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def _common_runs(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int]]:
    if len(old) + len(new) <= MATCHED_LINES:
        yield from difflib.SequenceMatcher(None, old, new).get_matching_blocks()
        return
    # One pass, which finds its way back after a change by the lines that occur only once.
    counts = Counter(old + new)
    anchors = {line: at for at, line in enumerate(new) if counts[line] == 2}
    i = j = 0
    while i < len(old) and j < len(new):
        if old[i] != new[j]:
            j = max(j, anchors.get(old[i], j))
        size = 0
        while i + size < len(old) and j + size < len(new) and old[i + size] == new[j + size]:
            size += 1
        if size:
            yield i, j, size
        i, j = i + max(size, 1), j + size
