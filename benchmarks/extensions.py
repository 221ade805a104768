"""What MCP, skills and Codemode cost, used and unused: `python -m benchmarks.extensions`."""

import asyncio
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from mcp import Client, StdioServerParameters

from anyy.client import calls
from benchmarks import model_server, rig
from tests.ecosystem import mcp_server

ROUNDS, SAMPLES = 10, 15
SERVER = ["-S", mcp_server.__file__, "/dev/null", "echo"]
ALLOW = '[tools]\napproval = "allow"\ncodemode = "on"\n'
SDKS = ("pydantic_core", "_monty", "_yaml")  # their compiled parts, which a memory map shows
# What every gateway loads for these features, after what it would load without them.
START_UP = """
import time, psutil, aiohttp, websockets.asyncio.server
import anyy.profile.paths, anyy.profile.profile, anyy.tools.output, anyy.tools.permissions
profile = anyy.profile.profile.Profile(anyy.profile.paths.ProfilePaths())
memory, cpu = psutil.Process().memory_info().rss, time.process_time()
import anyy.profile.skills, anyy.tools.codemode.tool, anyy.tools.mcp.servers, anyy.tools.finding
from anyy.tools import plugins
plugins.load(profile)
print(time.process_time() - cpu, (psutil.Process().memory_info().rss - memory) / 1e6)
"""


def table(arguments: list[str]) -> str:
    return f'[mcp.peer]\ncommand = "{sys.executable}"\nargs = {json.dumps(arguments)}\n'


async def median_ms(work: Callable[[], Awaitable[object]]) -> float:
    times = []
    for _ in range(SAMPLES + 1):
        started = time.perf_counter()
        await work()
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:]) * 1000


async def turn_ms(driver: rig.Driver, tool: str, arguments: object, result: str, rounds: int = 1):
    sessions = [await driver.session() for _ in range(SAMPLES + 1)]
    prompt, waiting = model_server.tool_prompt("x", tool, arguments, rounds), iter(sessions)
    reply = model_server.reply("x", 5)
    elapsed = await median_ms(lambda: driver.exchange(next(waiting), prompt, reply))
    for session_id in sessions:
        entries = (await driver.client.send(calls.history(session_id, limit=2)))["entries"]
        assert result in entries[0]["text"] and not entries[0]["is_error"], entries[0]
    return elapsed


async def direct_call_ms() -> float:
    async with Client(StdioServerParameters(command=sys.executable, args=SERVER)) as client:
        return await median_ms(lambda: client.call_tool("echo", {"text": "hello"}))


async def plain_turn_cpu_ms(gateway: rig.Gateway) -> float:
    async with rig.driver(gateway.paths) as driver:
        session_id = await driver.session()
        await driver.turn(session_id, "warm")
        before = gateway.cpu_s()
        for _ in range(100):
            await driver.turn(session_id, "plain")
        return (gateway.cpu_s() - before) * 10


async def unused(url: str) -> list[tuple[object, ...]]:
    with rig.gateway(url) as gateway:
        start_ms = gateway.cpu_s() * 1000
        idle_mb = gateway.memory_mb()
        bare = await plain_turn_cpu_ms(gateway)
        maps = Path(f"/proc/{gateway.process.pid}/maps").read_text()
        environment = {"ANYY_HOME": str(gateway.paths.home), "PYTHONPATH": str(rig.ROOT)}
        printed = subprocess.check_output([sys.executable, "-c", START_UP], env=environment)
        own_s, own_mb = map(float, printed.split())
        for number in range(200):
            folder = gateway.paths.skills / f"skill-{number}"
            folder.mkdir(parents=True)
            (folder / "SKILL.md").write_text(f"---\ndescription: Does task {number}.\n---\nSteps.")
        with_skills = await plain_turn_cpu_ms(gateway)
    return [
        ("Unused: SDKs loaded after 100 turns", sum(name in maps for name in SDKS), "0"),
        ("Unused: the idle gateway, MB", idle_mb, ""),
        ("Unused: their modules and the search for plugins, MB", own_mb, "near 0"),
        ("Unused: the same, % of start-up CPU", own_s * 1e5 / start_ms, "near 0"),
        ("CPU of a plain turn with 200 skills, against none", with_skills / bare, ""),
    ]


async def used(url: str) -> list[tuple[object, ...]]:
    with rig.gateway(url, ALLOW + table(SERVER)) as gateway:
        async with rig.driver(gateway.paths) as driver:
            echo = "peer_echo", {"text": "hello {n}"}, "hello"
            more = await turn_ms(driver, *echo, ROUNDS + 1) - await turn_ms(driver, *echo)
            code_ms = await turn_ms(driver, "codemode", {"code": "6 * 7"}, "42")
            loop = "for n in range(20): last = await peer_echo(str(n))\nlast"
            loop_ms = await turn_ms(driver, "codemode", {"code": loop}, "19")
        used_mb = gateway.memory_mb()
    with rig.gateway(url, table(SERVER + [f"task_{n}" for n in range(1_000)])) as gateway:
        async with rig.driver(gateway.paths) as driver:
            search_ms = await turn_ms(driver, "find_tools", {"query": "echo it"}, "peer_echo")
    added = more / ROUNDS - await direct_call_ms()
    return [
        ("Added to an MCP call, the model request and commits included, ms", added, "under 5"),
        ("The gateway after using MCP and Codemode, MB", used_mb, ""),
        ("A turn with one Codemode call, ms", code_ms, ""),
        ("Each inner MCP call, ms", (loop_ms - code_ms) / 20, ""),
        ("A turn with one search of 1,000 tools, ms", search_ms, ""),
    ]


async def main() -> None:
    with rig.scripted_model() as url:
        rig.print_table(("Figure", "Measured", "Target"), await unused(url) + await used(url))


if __name__ == "__main__":
    asyncio.run(main())
