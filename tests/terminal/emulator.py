"""The real program in a pseudo-terminal, and the screen that a person would see."""

import base64
import fcntl
import os
import re
import struct
import subprocess
import sys
import termios
import threading
from contextlib import suppress

import pyte

from tests.support.model import PATIENCE_S

ENTER, ESC, TAB, BACKSPACE = "\r", "\x1b", "\t", "\x7f"
UP, DOWN, LEFT = "\x1b[A", "\x1b[B", "\x1b[D"
ALT_ENTER, ALT_UP, SHIFT_ENTER = "\x1b\r", "\x1b[1;3A", "\x1b[13;2u"
PAGE_UP, PAGE_DOWN, CTRL_END = "\x1b[5~", "\x1b[6~", "\x1b[1;5F"

BACKGROUNDS = {"dark": b"1e1e/1e1e/2424", "light": b"ffff/ffff/ffff"}
# pyte would print parts of these queries.
UNKNOWN_TO_PYTE = re.compile(rb"\x1bP.*?\x1b\\|\x1b\[[<=>?][\d;]*(?:\$p|[umq])", re.DOTALL)
LEAVING = (b"\x1b[?1049l", b"\x1b[2J\x1b[H")  # pyte has no second screen to go back to
UNFINISHED = re.compile(rb"\x1b(?:\[[^@-~]*|P(?:(?!\x1b\\).)*)?\Z", re.DOTALL)


def ctrl(letter):
    return chr(ord(letter) & 0x1F)


class Terminal:
    def __init__(self, *arguments, size=(80, 24), background=None, cwd=None, **variables):
        self.screen = pyte.Screen(*size)
        self.output = b""
        self._background = background
        self._changed = threading.Condition()
        self._fd, self._device = os.openpty()
        self.resize(*size)
        self._mode_at_start = termios.tcgetattr(self._device)
        desktop = ("NO_COLOR", "TMUX", "DISPLAY", "WAYLAND_DISPLAY", "VISUAL")
        inherited = {name: value for name, value in os.environ.items() if name not in desktop}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "anyy", *arguments],
            stdin=self._device,
            stdout=self._device,
            stderr=self._device,
            cwd=cwd,
            env=inherited | {"TERM": "xterm-256color", **variables},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def rows(self):
        with self._changed:
            cells = self.screen.buffer
            columns, lines = range(self.screen.columns), range(self.screen.lines)
            return ["".join(cells[y][x].data for x in columns).rstrip() for y in lines]

    @property
    def text(self):
        return "\n".join(self.rows)

    @property
    def draft(self):
        """What is between the last two rules."""
        rows = self.rows
        rules = [index for index, row in enumerate(rows) if row.startswith("──")][-2:]
        return "\n".join(row[2:] for row in rows[rules[0] + 1 : rules[-1]]) if rules else None

    @property
    def clipboard(self):
        copies = re.findall(rb"\x1b\]52;\w*;([\w+/=]*)", self.output)
        return base64.b64decode(copies[-1]).decode() if copies else None

    @property
    def bells(self):
        return re.sub(rb"\x1b\].*?(?:\x07|\x1b\\)", b"", self.output).count(b"\x07")

    @property
    def is_restored(self):
        has_left = self.output.rfind(b"\x1b[?1049l") > self.output.rfind(b"\x1b[?1049h")
        return has_left and termios.tcgetattr(self._device) == self._mode_at_start

    def type(self, *keys):
        data = "".join(keys).encode()
        while data:
            data = data[os.write(self._fd, data) :]
        return self

    def send(self, text, key=ENTER):
        return self.type(text).until(lambda: self.draft == text).type(key)

    def paste(self, text):
        return self.type("\x1b[200~", text, "\x1b[201~")

    def drag(self, start, end):
        """Each is a column and a row, counted from zero."""
        at = [f"{column + 1};{row + 1}" for column, row in (start, end)]
        moved = f"\x1b[<32;{at[1]}M" if start != end else ""
        return self.type(f"\x1b[<0;{at[0]}M{moved}\x1b[<0;{at[1]}m")

    def find(self, text):
        return next((row.index(text), y) for y, row in enumerate(self.rows) if text in row)

    def resize(self, columns, rows):
        with self._changed:
            self.screen.resize(rows, columns)
        return self.report_size(columns, rows)

    def report_size(self, columns, rows):
        fcntl.ioctl(self._fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        return self

    def until(self, condition):
        with self._changed:
            assert self._changed.wait_for(condition, PATIENCE_S), f"The screen:\n{self.text}"
        return self

    def shows(self, *texts):
        return self.until(lambda: all(text in self.text for text in texts))

    def hides(self, text):
        return self.until(lambda: text not in self.text)

    def holds(self, draft):
        return self.until(lambda: self.draft == draft)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._device)
        self._reader.join(1)  # a gateway that it started does not hold the terminal
        os.close(self._fd)

    def _read(self):
        stream, held = pyte.ByteStream(self.screen), b""
        with suppress(OSError):
            while data := os.read(self._fd, 65_536):
                if b"\x1b]11;?" in data and self._background:
                    os.write(self._fd, b"\x1b]11;rgb:%b\x1b\\" % BACKGROUNDS[self._background])
                whole = held + data
                cut = found.start() if (found := UNFINISHED.search(whole)) else len(whole)
                with self._changed:
                    self.output, held = self.output + data, whole[cut:]
                    stream.feed(UNKNOWN_TO_PYTE.sub(b"", whole[:cut]).replace(*LEAVING))
                    self._changed.notify_all()
