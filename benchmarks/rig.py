"""What the benchmarks share: a scripted model, a real gateway, a driver, and a table."""

import asyncio
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from anyy.client import calls, launch
from anyy.client.aio import AsyncClient
from anyy.client.wire import Event
from anyy.profile.paths import ProfilePaths
from benchmarks import model_server

ROOT = Path(__file__).parent.parent
WINDOW = 1_000_000
INHERITED = re.compile(r"ANYY_.*|.*_(API_KEY|BASE_URL|BOT_TOKEN)|PYTHONDONTWRITEBYTECODE")


def clean_environment() -> None:
    for name in filter(INHERITED.fullmatch, list(os.environ)):
        del os.environ[name]
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 8_192), hard))


@contextmanager
def scripted_model(failure_rate: float = 0) -> Iterator[str]:
    """Yields its base URL."""
    clean_environment()
    command = [sys.executable, "-m", "benchmarks.model_server", str(failure_rate)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT
    ) as server:
        yield f"http://127.0.0.1:{int(server.stdout.readline())}/v1"


@contextmanager
def scratch_profile(model_url: str, settings: str = "") -> Iterator[ProfilePaths]:
    """Default settings, but for the model and whatever TOML `settings` adds."""
    clean_environment()
    with tempfile.TemporaryDirectory(prefix="anyy-benchmark-") as home:
        paths = ProfilePaths("default", Path(home))
        paths.create()
        provider = f'[providers.scripted]\nbase_url = "{model_url}"\ncontext_window = {WINDOW}\n'
        paths.config.write_text(f'model = "scripted/m"\n{settings}\n{provider}')
        try:
            yield paths
        finally:
            launch.stop(paths)


class Meter:
    def __init__(self, pid: int) -> None:
        self.process = psutil.Process(pid)

    def cpu_s(self) -> float:
        """Of all its threads, in user and kernel mode. Linux only."""
        return time.clock_gettime(~self.process.pid << 3 | 2)

    def memory_mb(self) -> float:
        return self.process.memory_info().rss / 1e6

    def peak_memory_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e6


class Gateway(Meter):
    """A gateway in its own process. Making one starts it."""

    def __init__(self, paths: ProfilePaths) -> None:
        self.paths = paths
        with launch.connect(paths) as client:
            super().__init__(client.address.pid)


@contextmanager
def gateway(model_url: str, settings: str = "") -> Iterator[Gateway]:
    with scratch_profile(model_url, settings) as paths:
        yield Gateway(paths)


@dataclass
class Heard:
    text: str = ""
    first_token_at: float | None = None
    execution_id: str | None = None


class Driver:
    """Runs turns through the WebSocket, with a subscriber on each session, and checks them."""

    client: AsyncClient

    def __init__(self) -> None:
        self.heard: dict[str, Heard] = {}

    async def session(self, **options) -> str:
        session_id = (await self.client.send(calls.create(**options)))["session_id"]
        await self.client.send(calls.subscribe(session_id))
        return session_id

    async def turn(self, session_id: str, name: str, tokens: int = 200, gap_ms: float = 0) -> float:
        """Returns the seconds to the first token."""
        prompt = model_server.prompt(name, tokens, gap_ms)
        return await self.exchange(session_id, prompt, model_server.reply(name, tokens))

    async def exchange(self, session_id: str, prompt: str, expected: str) -> float:
        heard = self.heard[session_id] = Heard()
        started = time.perf_counter()
        accepted = await self.client.send(calls.submit(session_id, prompt))
        result = await self.client.send(calls.wait(accepted["submission_id"]))
        if not result["answer"] == heard.text == expected:
            raise AssertionError(f"wrong reply: {str(result)[:400]}, streamed {heard.text[:80]!r}")
        return heard.first_token_at - started

    def hear(self, event: Event) -> None:
        if event["type"] == "delta" and (heard := self.heard.get(event["session_id"])):
            heard.first_token_at = heard.first_token_at or time.perf_counter()
            heard.execution_id = event["execution_id"]
            heard.text += event["text"]


@asynccontextmanager
async def driver(paths: ProfilePaths) -> AsyncIterator[Driver]:
    driving = Driver()
    async with await AsyncClient.connect(paths, driving.hear) as driving.client:
        yield driving


@asynccontextmanager
async def streaming_load(paths: ProfilePaths, sessions: int) -> AsyncIterator[None]:
    """Keep that many sessions streaming at 50 tokens a second, out of step with each other."""

    async def keep_streaming(load: Driver, number: int) -> None:
        session_id = await load.session()
        await load.turn(session_id, f"load{number}", 10 + number % 200, gap_ms=20)
        while True:
            await load.turn(session_id, f"load{number}", 200, gap_ms=20)

    async with driver(paths) as load, asyncio.TaskGroup() as group:
        streams = [group.create_task(keep_streaming(load, number)) for number in range(sessions)]
        await asyncio.sleep(1)
        yield
        for stream in streams:
            stream.cancel()


def percentile(values: Iterable[float], share: float) -> float:
    ordered = sorted(values)
    return ordered[min(len(ordered) - 1, int(len(ordered) * share))]


def fsync_ms() -> float:
    with tempfile.TemporaryFile(buffering=0) as file:
        times = []
        for _ in range(200):
            file.write(bytes(4096))
            started = time.perf_counter()
            os.fsync(file.fileno())
            times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)
