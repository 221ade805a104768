"""Each contestant opens sessions and runs turns, in a fresh process with a scratch home."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager
from pathlib import Path

from benchmarks import rig

HERE = Path(__file__).parent
CACHE = rig.ROOT / ".cache"
PI, NODE = "@earendil-works/pi-coding-agent@1.11.0", "node@24"
OPENAI_AGENTS = "openai-agents==0.30.0"
QUIET = {"PI_OFFLINE": "1", "OPENAI_AGENTS_DISABLE_TRACING": "1"}


def install():
    if not (CACHE / "pi/node_modules/.bin/pi").exists():
        subprocess.run(
            ["npm", "install", "--silent", "--prefix", CACHE / "pi", PI, NODE], check=True
        )
    shutil.copy(HERE / "pi_worker.mjs", CACHE / "pi")
    if not (CACHE / "openai-agents/bin/openai-agents-installed").exists():
        subprocess.run([sys.executable, "-m", "venv", CACHE / "openai-agents"], check=True)
        subprocess.run(
            [CACHE / "openai-agents/bin/pip", "install", "-q", OPENAI_AGENTS], check=True
        )
        (CACHE / "openai-agents/bin/openai-agents-installed").touch()


class Anyy:
    """The gateway, through its WebSocket. The driver's own CPU and memory are not counted."""

    def __init__(self, gateway, driver):
        self.meter, self._driver = gateway, driver
        self.folder = gateway.paths.workspace
        self.environment = os.environ | {"ANYY_HOME": str(gateway.paths.home)}
        self.one_shot = [Path(sys.executable).with_name("anyy"), "chat"]
        self._sessions = []

    async def open(self, count):
        self._sessions += [await self._driver.session() for _ in range(count)]

    async def run(self, scripts):
        """A script is a session's index and its turns. Returns every turn's first-token time."""

        async def converse(index, turns):
            return [await self._driver.exchange(self._sessions[index], *each) for each in turns]

        times = await asyncio.gather(*(converse(*script) for script in scripts))
        return [each for session in times for each in session]

    async def catch_up(self):
        """Indexing is put off, but is part of a turn's CPU. A search makes it happen now."""
        await self._driver.client.call("session.search", query="absent")


class Worker:
    """A peer as a library. It takes a JSON line for each job, and answers with one."""

    def __init__(self, process, folder, environment, one_shot):
        self.meter, self._process = rig.Meter(process.pid), process
        self.folder, self.environment, self.one_shot = folder, environment, one_shot

    async def open(self, count):
        await self._do({"open": count})

    async def run(self, scripts):
        return await self._do({"run": scripts})

    async def catch_up(self):
        """A peer puts no work off."""

    async def _do(self, job):
        self._process.stdin.write(json.dumps(job).encode() + b"\n")
        return json.loads(await self._process.stdout.readline())


@asynccontextmanager
async def anyy(url):
    with rig.gateway(url) as gateway:
        async with rig.driver(gateway.paths) as driver:
            yield Anyy(gateway, driver)


def pi(url):
    provider = {"baseUrl": url, "api": "openai-completions", "apiKey": "none"}
    provider["models"] = [{"id": "m", "contextWindow": rig.WINDOW}]
    settings = {".pi/agent/models.json": json.dumps({"providers": {"scripted": provider}})}
    node, cli = CACHE / "pi/node_modules/.bin/node", CACHE / "pi/node_modules/.bin/pi"
    one_shot = [node, cli, "--model", "scripted/m", "-p"]
    return _worker([node, CACHE / "pi/pi_worker.mjs"], settings, one_shot)


def openai_agents(url):
    return _worker([CACHE / "openai-agents/bin/python", HERE / "openai_agents_worker.py", url], {})


@asynccontextmanager
async def _worker(command, files, one_shot=None):
    with tempfile.TemporaryDirectory() as home:
        for name, content in files.items():
            Path(home, name).parent.mkdir(parents=True)
            Path(home, name).write_text(content)
        environment = os.environ | QUIET | {"HOME": home}
        process = await asyncio.create_subprocess_exec(
            *map(str, command), stdin=PIPE, stdout=PIPE, cwd=home, env=environment, limit=2**24
        )
        try:
            await process.stdout.readline()
            yield Worker(process, Path(home), environment, one_shot)
        finally:
            process.stdin.close()
            await process.wait()
