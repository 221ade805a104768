"""The parts of a transcript. Each is a value that draws itself, so its rows can be cached."""

from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

from anyy import __version__
from anyy.conversation.views import Question
from anyy.ui.lines import MARGIN, Line, clip, indent, pad, styled, wrap
from anyy.ui.markdown import pieces
from anyy.ui.markdown.code import highlight
from anyy.ui.markdown.diffs import diff_lines
from anyy.ui.markdown.layout import lay_out
from anyy.ui.terminal.keys import key_for
from anyy.ui.text import as_typed

GUTTER = (MARGIN, "  ")
MARGINS = 3  # the gutter, and one cell on the right
MESSAGE_ROWS = 16
END_ROWS = 5  # of each end of a longer message
THINKING_ROWS = 3
THOUGHT = "faint emphasis"


@dataclass(frozen=True)
class Part:
    fold: ClassVar[str] = ""  # which key unfolds it: "output" or "thinking"

    def draw(self, width: int, is_open: bool) -> list[Line]:
        """`width` is what the margins leave."""
        raise NotImplementedError


@lru_cache(maxsize=256)
def rows_of(part: Part, width: int, is_open: bool) -> list[Line]:
    return part.draw(width, is_open)


def marked(mark: str, style: str, lines: list[Line]) -> list[Line]:
    return [[], *indent(lines, (f"{style} {MARGIN}", f"{mark} "))]


def folded_note(what: str, width: int) -> Line:
    hint = f"… {what} · {key_for('Transcript', 'fold_output')} unfolds"
    return clip([(f"faint {MARGIN}", hint)], width)


def forget_rows() -> None:
    rows_of.cache_clear()
    _thought_rows.cache_clear()


def markdown_rows(text: str, width: int) -> list[Line]:
    return [row for piece in pieces.split(text) for row in lay_out(piece, width)]


@lru_cache(maxsize=1_024)
def _thought_rows(piece: pieces.Piece, width: int) -> list[Line]:
    """Thinking is one part, so its states share these rows while it streams."""
    return indent((styled(row, THOUGHT) for row in lay_out(piece, width)), GUTTER)


@dataclass(frozen=True)
class Welcome(Part):
    folder: str

    def draw(self, width: int, is_open: bool) -> list[Line]:
        title = [("heading", "anyy"), ("faint", f" {__version__} · {self.folder}")]
        hints = [
            *(("accent", "/"), ("faint", " commands   "), ("accent", "@"), ("faint", " files   ")),
            *(("accent", key_for("Editor", "new_line")), ("faint", " new line   ")),
            *(("accent", key_for("Chat", "show_help")), ("faint", " help")),
        ]
        return marked("◆", "accent", [clip(title, width), *wrap(hints, width)])


@dataclass(frozen=True)
class Message(Part):
    fold = "output"
    text: str
    attachments: tuple[str, ...]

    def draw(self, width: int, is_open: bool) -> list[Line]:
        lines = _said(self.text, width) if is_open else self._folded(width)
        lines += (clip([("accent", f"+ {name}")], width) for name in self.attachments)
        gap, *rows = marked("›", "accent strong", lines)
        return [gap, *(styled(pad(row, width + MARGINS), "user") for row in rows)]

    def _folded(self, width: int) -> list[Line]:
        """Both ends, since a question often follows a long paste."""
        typed, enough = as_typed(self.text), MESSAGE_ROWS * (width + 1)
        note = folded_note(f"{len(self.text):,} characters", width)
        start = _said(typed[:enough], width)
        if len(typed) <= enough and len(start) <= MESSAGE_ROWS:
            return start if typed == self.text else [*start, note]
        return [*start[:END_ROWS], note, *_said(typed[-enough:], width)[-END_ROWS:]]


def _said(text: str, width: int) -> list[Line]:
    return wrap([("strong", text.strip("\n"))], width) if text else []


@dataclass(frozen=True)
class Prose(Part):
    piece: pieces.Piece

    def draw(self, width: int, is_open: bool) -> list[Line]:
        rows = indent(lay_out(self.piece, width), GUTTER)
        return rows if self.piece.start else [[], *rows]


@dataclass(frozen=True)
class Thinking(Part):
    fold = "thinking"
    text: str
    is_under_way: bool = False

    def draw(self, width: int, is_open: bool) -> list[Line]:
        title = [(THOUGHT, "Thinking" if self.is_under_way else "Thought")]
        if is_open:
            body = [row for piece in pieces.split(self.text) for row in _thought_rows(piece, width)]
        elif self.is_under_way:
            latest = "\n".join(filter(str.strip, self.text[-pieces.HARD_LIMIT :].split("\n")))
            body = indent(wrap([(THOUGHT, latest)], width)[-THINKING_ROWS:], GUTTER)
        else:
            body = []
            title.append(("faint", f" · {key_for('Transcript', 'fold_thinking')} unfolds"))
        return marked("∴", "faint", [title]) + body


@dataclass(frozen=True)
class Summary(Part):
    fold = "output"
    text: str

    def draw(self, width: int, is_open: bool) -> list[Line]:
        body = markdown_rows(self.text, width) if is_open else [folded_note("summary", width)]
        return marked("≡", "accent", [*wrap([("strong", "Earlier work, in short")], width), *body])


@dataclass(frozen=True)
class Remark(Part):
    mark: str
    style: str
    text: str

    def draw(self, width: int, is_open: bool) -> list[Line]:
        return marked(self.mark, self.style, wrap([(self.style, self.text)], width))


@dataclass(frozen=True)
class Clarification(Part):
    """A question in the model's own words."""

    text: str

    def draw(self, width: int, is_open: bool) -> list[Line]:
        return marked("?", "warning strong", markdown_rows(self.text, width))


@dataclass(frozen=True)
class ApprovalRequest(Part):
    """An approval is never folded: what is approved has been shown whole."""

    title: str
    detail: str
    format: str

    @classmethod
    def of(cls, question: Question) -> "ApprovalRequest":
        return cls(question["title"], question["detail"], question["format"])

    def draw(self, width: int, is_open: bool) -> list[Line]:
        if self.format == "diff":
            detail = diff_lines(self.detail, width - 2)
        else:
            language = "bash" if self.format == "command" else ""
            detail = wrap(highlight(self.detail, language), width - 2)
        bar = (f"warning {MARGIN}", "│ ")
        lines = wrap([("strong", self.title)], width) + indent(
            detail if self.detail else [], bar, bar
        )
        return marked("?", "warning strong", lines)
