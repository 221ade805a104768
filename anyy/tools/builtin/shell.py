import asyncio
import codecs
import math
import os
import re
import select
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import IO, Annotated, cast

from msgspec import Meta
from msgspec.structs import replace

from anyy.conversation.errors import Failed, Invalid
from anyy.conversation.state import Process
from anyy.tools import permissions, processes, secrets
from anyy.tools.context import Note, ToolContext
from anyy.tools.output import Spool
from anyy.tools.tool import Output, tool

LONGEST_COMMAND_BYTES = 128_000  # Linux takes no longer argument
READ_BYTES = 256 * 1024
SHOWN_CHARACTERS = 8_000
WAKE_EVERY_S = 0.05
LINGER_S = 0.1  # for output that arrives just after the shell has exited
TOO_LONG_FOR_CODE = "The command ran, but its output is too long for code."
ESCAPE = re.compile(r"\x1b\[[0-9;?]*+[A-Za-z]")  # a colour would hide a key from redaction
PLAIN_OUTPUT = {"TERM": "dumb", "NO_COLOR": "1", "PAGER": "cat", "GIT_TERMINAL_PROMPT": "0"}

# The shell waits for its mark, so nothing runs before the process is on record.
GATE = (
    f"read -r {processes.MARK_VARIABLE} || exit; export {processes.MARK_VARIABLE}; "
    'exec </dev/null; _command=$1; shift; eval "$_command"'
)


@tool(asks_first=False)
async def shell(
    context: ToolContext,
    command: str,
    timeout_s: Annotated[float, Meta(gt=0, le=86_400)] = 120,
) -> Output:
    """Run a bash command in the working folder, without input. Returns stdout and stderr."""
    if not command.strip() or "\0" in command:
        raise Invalid("`command` must be text that is not empty.")
    if len(command.encode()) > LONGEST_COMMAND_BYTES:
        raise Invalid("The command is too long. Write it to a file, and run that.")
    loop = asyncio.get_running_loop()

    def record(process: Process) -> None:
        asyncio.run_coroutine_threadsafe(context.note(Note(process=process)), loop).result()

    def show(text: str) -> None:
        loop.call_soon_threadsafe(context.show, text[-SHOWN_CHARACTERS:])

    return await context.in_thread(lambda: _run(context, command, timeout_s, record, show))


def _run(
    context: ToolContext,
    command: str,
    timeout_s: float,
    record: Callable[[Process], None],
    show: Callable[[str], None],
) -> Output:
    permissions.permit_command(context, command)
    child = _start(context, command)
    gate, pipe = cast(tuple[IO[bytes], IO[bytes]], (child.stdin, child.stdout))
    with gate, pipe, Spool(context) as spool:
        process = processes.identify(child.pid)
        processes.brand(process)
        record(process)
        if not context.stopping.is_set():
            gate.write(b"%d\n" % processes.mark_of(process))
        deadline = time.monotonic() + timeout_s

        def is_over() -> bool:
            return context.stopping.is_set() or time.monotonic() > deadline

        for text in codecs.iterdecode(_chunks(child, pipe, is_over), "utf-8", "replace"):
            show(spool.write(ESCAPE.sub("", text)))
        if (code := child.poll()) is None:
            spool.write(_cut_off(child, process, timeout_s))
        elif _hand_over(pipe):
            spool.write("\n[Background processes go on. Their further output is dropped.]")
        if code:
            spool.write(f"\n[Exit code {code}.]" if code > 0 else f"\n[Ended by signal {-code}.]")
        if context.stopping.is_set():
            return Output("")  # nobody reads it, so nothing would keep a stored copy
        result = spool.finish()
        if context.for_code and spool.was_cut:
            return replace(result, text=f"{TOO_LONG_FOR_CODE}\n{result.text}", is_error=True)
        return replace(result, is_error=code != 0)


def _start(context: ToolContext, command: str) -> subprocess.Popen[bytes]:
    cwd, program = context.scene.cwd, _program()
    try:
        return subprocess.Popen(
            [program, "-c", GATE, os.path.basename(program), command],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=cwd,
            env=secrets.environment(context.profile) | PLAIN_OUTPUT | {"PWD": cwd},
            start_new_session=True,
        )
    except OSError as error:
        raise Failed(f"Cannot run a command in {cwd}: {error.strerror}.") from None


@cache
def _program() -> str:
    return shutil.which("bash") or "/bin/sh"


def _chunks(
    child: subprocess.Popen[bytes], pipe: IO[bytes], is_over: Callable[[], bool]
) -> Iterator[bytes]:
    """The output until the shell exits, although what it left behind may hold the pipe open."""
    poller, exited_at = select.poll(), math.inf
    poller.register(pipe)
    while not is_over():
        is_last = time.monotonic() > exited_at + LINGER_S
        if poller.poll(WAKE_EVERY_S * 1000):
            if not (chunk := pipe.read(READ_BYTES)):
                break
            yield chunk
        if is_last:
            return
        if child.poll() is not None:
            exited_at = min(exited_at, time.monotonic())
    while child.returncode is None and not is_over():
        with suppress(subprocess.TimeoutExpired):
            child.wait(WAKE_EVERY_S)


def _hand_over(pipe: IO[bytes]) -> bool:
    """A server left in the background would die of SIGPIPE once nobody read its output."""
    os.set_blocking(pipe.fileno(), False)
    if pipe.read(READ_BYTES) == b"":
        return False
    os.set_blocking(pipe.fileno(), True)
    quiet = subprocess.DEVNULL
    subprocess.Popen(
        [shutil.which("cat") or "cat"],
        stdin=pipe,
        stdout=quiet,
        stderr=quiet,
        env={},
        start_new_session=True,
    )
    return True


def _cut_off(child: subprocess.Popen[bytes], process: Process, timeout_s: float) -> str:
    left = processes.end([process])
    child.poll()  # reaps it
    still = f" Still running: {', '.join(left)}." if left else ""
    return f"\n[Ended after {timeout_s:g} s. Give a larger timeout_s if it needs one.{still}]"
