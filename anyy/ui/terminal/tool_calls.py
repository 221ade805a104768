"""A tool call with its result, as one part of the transcript."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from anyy.conversation.arguments import describe
from anyy.ui.lines import MARGIN, Line, clip, indent, wrap
from anyy.ui.markdown.diffs import diff_lines, without_head
from anyy.ui.terminal.parts import GUTTER, Part, folded_note, marked

OUTPUT_ROWS = 4
DIFF_ROWS = 20
QUIET_TOOLS = ("read", "skill")  # the first lines of a file say little
COLOURS = re.compile(r"\x1b\[[\d;]*[mK]")  # grep ends each colour with a K

Stage = Literal["waiting", "running", "done", "failed"]
MARKS = {
    "waiting": ("○", "faint"),
    "running": ("●", "warning"),
    "done": ("●", "good"),
    "failed": ("✗", "bad"),
}


@dataclass(frozen=True)
class ToolCall(Part):
    fold = "output"
    name: str
    arguments: str
    stage: Stage
    output: str = ""
    diff: str = ""
    is_inner: bool = False  # a script made it

    def draw(self, width: int, is_open: bool) -> list[Line]:
        if self.is_inner:
            return indent(self._rows(width - 2, is_open)[1:], GUTTER)
        return self._rows(width, is_open)

    def _rows(self, width: int, is_open: bool) -> list[Line]:
        title, details = describe(self.arguments)
        heading = [("strong", self.name), ("", f" {title}")]
        lines = wrap(heading, width) if is_open else [clip(heading, width)]
        if is_open and not self.diff:
            for name, value in details.items():
                lines += wrap([("faint", f"{name}: "), ("", value)], width)
        bar = (f"rule {MARGIN}", "│ ")
        return marked(*MARKS[self.stage], lines + indent(self._body(width - 2, is_open), bar, bar))

    def _body(self, width: int, is_open: bool) -> list[Line]:
        if self.diff:
            return diff_lines(self.diff, width) if is_open else _folded_diff(self.diff, width)
        if not (output := COLOURS.sub("", self.output).rstrip()):
            return []
        # A progress bar redraws its line after a carriage return.
        source = [each.rstrip().rpartition("\r")[2] for each in output.split("\n")]
        style = "bad" if self.stage == "failed" else "faint"

        def clipped(lines: list[str]) -> list[Line]:
            return [clip([(style, line)], width) for line in lines]

        if is_open:
            return wrap([(style, "\n".join(source))], width)
        count, source = len(source), list(filter(None, source))
        if self.stage == "running":
            return clipped(source[-OUTPUT_ROWS:])
        if len(source) == 1:  # often an error, which is worth reading to its end
            return wrap(clip([(style, source[0])], width * OUTPUT_ROWS), width)
        if len(source) <= OUTPUT_ROWS + 1:
            return clipped(source)
        if self.name in QUIET_TOOLS and self.stage == "done":
            return [folded_note(f"{count:,} lines", width)]
        note = folded_note(f"{count - OUTPUT_ROWS:,} more lines", width)
        if self.name == "shell":  # a command gives its verdict last
            return [note, *clipped(source[-OUTPUT_ROWS:])]
        return [*clipped(source[:OUTPUT_ROWS]), note]


def _folded_diff(diff: str, width: int) -> list[Line]:
    rows = diff_lines(start := diff[: 2 * DIFF_ROWS * (width + 1)], width)
    if start == diff and len(rows) <= DIFF_ROWS + 1:
        return rows
    signs = Counter(line[:1] for line in without_head(diff).split("\n"))
    return [*rows[:DIFF_ROWS], folded_note(f"+{signs['+']:,} -{signs['-']:,} in all", width)]
