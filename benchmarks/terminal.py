"""The real terminal UI in a pseudo-terminal: first paint, key echo and idle CPU."""

import fcntl
import os
import select
import statistics
import struct
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from anyy.client import launch
from anyy.profile.paths import ProfilePaths
from benchmarks import big_profile, rig
from tests.support.model import ModelCall, ScriptedModel

REPLY_BYTES = 50_000
STREAM_S = 5
KEY_GAP_S = 0.01
IDLE_S = 3
PATIENCE_S = 30
KEYS = "αβγδεζηθικλμνξοπρστυφχψω"  # no reply holds these

PARAGRAPH = "Step {n} reads the **river** gauge, then `notes` how far the harbour turns north. " * 3
CODE = 'def step_{n}(gauge: int) -> str:\n    return f"{{gauge * {n}}} m"  # north\n\n'
ROW = "| gauge {n} | **{n}** | the harbour turns `north` |\n"
TABLE_HEAD = "| Name | Level | Note |\n|---|--:|---|\n"
REPLIES = {
    "mixed Markdown": (
        "",
        f"## Part\n\n{PARAGRAPH}\n\n```python\n{CODE}```\n\n{TABLE_HEAD}{ROW}\n",
    ),
    "one code block": ("```python\n", CODE),
    "one table": (TABLE_HEAD, ROW),
    "one line of Japanese": ("", "第{n}の港では、川の水位を静かに記録しています。"),
}


class Terminal:
    def __init__(self, fd: int, pid: int) -> None:
        self.fd = fd
        self.process = psutil.Process(pid)

    def wait_for(self, *texts: str) -> None:
        output = b""
        while not all(text.encode() in output for text in texts):
            if not select.select([self.fd], [], [], PATIENCE_S)[0]:
                raise AssertionError(f"never drawn: {texts}")
            output += os.read(self.fd, 1 << 16)

    def drain(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while select.select([self.fd], [], [], max(deadline - time.perf_counter(), 0))[0]:
            os.read(self.fd, 1 << 16)

    def cpu_s(self) -> float:
        return time.clock_gettime(~self.process.pid << 3 | 2)


@contextmanager
def terminal(paths: ProfilePaths, *arguments: str) -> Iterator[Terminal]:
    fd, device = os.openpty()
    fcntl.ioctl(fd, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    variables = os.environ | {"ANYY_HOME": str(paths.home), "TERM": "xterm-256color"}
    command = [sys.executable, "-m", "anyy", *arguments]
    with subprocess.Popen(command, stdin=device, stdout=device, stderr=device, env=variables) as ui:
        try:
            yield Terminal(fd, ui.pid)
        finally:
            ui.kill()
            os.close(fd)
            os.close(device)


def first_paint_s(paths: ProfilePaths, *arguments: str) -> float:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        with terminal(paths, *arguments) as ui:
            ui.wait_for("Ask anything", "scripted/m")
            times.append(time.perf_counter() - started)
    return statistics.median(times)


def stream(call: ModelCall, opening: str, repeated: str) -> None:
    text = opening
    while len(text.encode()) < REPLY_BYTES:
        text += repeated.format(n=len(text))
    step = len(text) // 500
    for start in range(0, len(text), step):
        call.say(text[start : start + step])
        time.sleep(STREAM_S / 500)
    call.reply("\n\nFinished")


def echo_ms(ui: Terminal, model: ScriptedModel, opening: str, repeated: str) -> list[float]:
    """From writing a key to reading it back, for as long as the reply streams."""
    os.write(ui.fd, b"go\r")
    streaming = threading.Thread(target=stream, args=(model.next(), opening, repeated))
    streaming.start()
    times: list[float] = []
    while streaming.is_alive():
        key = KEYS[len(times) % len(KEYS)]
        started = time.perf_counter()
        os.write(ui.fd, key.encode())
        ui.wait_for(key)
        times.append((time.perf_counter() - started) * 1000)
        if key == KEYS[-1]:
            os.write(ui.fd, b"\x15")  # Ctrl+U, so that no key is on screen before it is typed
        ui.drain(KEY_GAP_S)
    os.write(ui.fd, b"\x15\x0c")  # and Ctrl+L, which draws all again
    ui.wait_for("Finished", "Ask anything")
    return times


def measure(paths: ProfilePaths, model: ScriptedModel) -> Iterator[tuple[str, float, str]]:
    longest = big_profile.fill(paths, sessions=1, entries=100_000, longest=100_000)
    launch.connect(paths).close()
    yield "First paint, new chat, s", first_paint_s(paths), "0.5"
    yield "First paint, 100,000 entries, s", first_paint_s(paths, "--resume", longest), "0.5"
    for name, reply in REPLIES.items():
        with terminal(paths) as ui:
            ui.wait_for("Ask anything")
            times = echo_ms(ui, model, *reply)
        yield f"Key echo while 50 KB streams, {name}, p99 ms", rig.percentile(times, 0.99), "16"
    with terminal(paths, "--resume", longest) as ui:
        ui.wait_for("Ask anything")
        ui.drain(1)
        before = ui.cpu_s()
        ui.drain(IDLE_S)
        yield f"CPU in {IDLE_S} idle seconds, ms", (ui.cpu_s() - before) * 1000, "0"


def main() -> None:
    model = ScriptedModel()
    with rig.scratch_profile(model.url) as paths:
        rig.print_table(
            ("Terminal UI, 120 x 40", "Measured", "Target"), list(measure(paths, model))
        )
    model.close()


if __name__ == "__main__":
    main()
