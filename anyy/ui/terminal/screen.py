"""The terminal itself: pastes, keys that it would swallow, and drawing lines."""

import re
import sys
import termios
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import urwid

from anyy.ui import lines
from anyy.ui.terminal import theme

PASTE_KEY = "begin paste"
PASTE_START, PASTE_END = b"\x1b[200~", b"\x1b[201~"
# From a terminal that does not mark pastes: text that goes on after a line break, in one read.
UNMARKED_PASTE = re.compile(rb"(?=.*[\r\n][^\r\n])[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f]+", re.DOTALL)
ASK_IF_PASTES_ARE_MARKED, PASTES_ARE_MARKED = "\x1b[?2004$p", b"\x1b[?2004;1$y"
CTRL_J = b"\x1b[106;5u"  # urwid would read the plain byte as Enter


class Screen(urwid.display.raw.Screen):
    """A paste arrives as one PASTE_KEY, with its text in `pastes`, so none of it acts as keys."""

    def __init__(self, on_read: Callable[[], None]) -> None:
        super().__init__(bracketed_paste_mode=True, extended_keys=True, color_scheme_reporting=None)
        self.pastes: deque[str] = deque()
        self._pasting: bytearray | None = None
        self._marks_pastes = False
        self._on_read = on_read

    def _start(self, *args: Any, **kwargs: Any) -> None:
        super()._start(*args, **kwargs)
        self.tty_signal_keys("undefined", "undefined", "undefined", "undefined")
        mode = termios.tcgetattr(sys.stdin)
        mode[0] &= ~termios.ICRNL  # tells Enter from Ctrl+J, and a pasted CRLF from two lines
        termios.tcsetattr(sys.stdin, termios.TCSANOW, mode)
        self.write(ASK_IF_PASTES_ARE_MARKED)

    def get_cols_rows(self) -> tuple[int, int]:
        """A serial line or a fresh container reports no size at all."""
        columns, rows = super().get_cols_rows()
        return columns or 80, rows or 24

    def get_available_raw_input(self) -> list[int]:
        self._on_read()
        data, keys = bytes(super().get_available_raw_input()), b""
        # A slow link also joins keys into one read, so guess only where nothing else tells.
        self._marks_pastes |= PASTES_ARE_MARKED in data or PASTE_START in data
        if not self._marks_pastes and self._pasting is None and UNMARKED_PASTE.fullmatch(data):
            data = PASTE_START + data + PASTE_END
        while data:
            if self._pasting is None:
                typed, marker, data = data.partition(PASTE_START)
                keys += typed.replace(b"\n", CTRL_J)
                self._pasting = bytearray() if marker else None
                continue
            searched = max(len(self._pasting) - len(PASTE_END), 0)
            self._pasting += data
            if (end := self._pasting.find(PASTE_END, searched)) < 0:
                break
            self.pastes.append(re.sub(r"\r\n?", "\n", self._pasting[:end].decode(errors="replace")))
            data, self._pasting = bytes(self._pasting[end + len(PASTE_END) :]), None
            keys += PASTE_START
        return list(keys)


def canvas_of(rows: Sequence[lines.Line], width: int, scheme: theme.Scheme) -> urwid.TextCanvas:
    """Everything but the editor is drawn here, so nothing too wide or harmful gets past."""
    texts: list[bytes] = []
    attributes: list[list[tuple[Hashable, int]]] = []
    for row in rows:
        safe = [(style, text if text.isprintable() else lines.flat(text)) for style, text in row]
        spans = lines.pad(lines.split(safe, width)[0], width)
        encoded = [(style, text.encode(errors="replace")) for style, text in spans if text]
        texts.append(b"".join(text for _, text in encoded))
        attributes.append([(theme.attribute(style, scheme), len(text)) for style, text in encoded])
    return urwid.TextCanvas(texts, attributes, maxcol=width, check_width=False)
