"""A tool call with its result, as one part of the transcript."""

import re
from dataclasses import dataclass
from typing import Literal

from anyy.ui.arguments import describe
from anyy.ui.lines import MARGIN, Line, clip, indent, wrap
from anyy.ui.markdown.code import diff_lines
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
            source = self.diff.removesuffix("\n").split("\n")
            if is_open or len(source) <= DIFF_ROWS:
                return diff_lines(self.diff, width)
            shown = diff_lines("\n".join(source[:DIFF_ROWS]), width)
            return [*shown, folded_note(f"{len(source) - DIFF_ROWS:,} more lines", width)]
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
