"""What anyy adds to a tool call, the cost of a flood of output, and file tools on large inputs."""

import asyncio
import shutil
import statistics
import subprocess
import time
from pathlib import Path

import uvloop

from anyy.client.wire import Call
from benchmarks import model_server, rig

ROUNDS = 50
FLOOD = "yes 'a line of output, as a build prints it' | head -c 1000000000"
Row = tuple[str, float, str]


async def use(
    driver: rig.Driver, tool: str, arguments: dict, expected: str, rounds: int = 1
) -> float:
    """Milliseconds for one turn with that many calls. Each result must contain `expected`."""
    session_id = await driver.session()
    prompt = model_server.tool_prompt("done", tool, arguments, rounds)
    started = time.perf_counter()
    await driver.exchange(session_id, prompt, model_server.reply("done", 5))
    elapsed = time.perf_counter() - started
    page = await driver.client.send(
        Call("session.history", {"session_id": session_id, "limit": 500})
    )
    results = [entry["text"] for entry in page["entries"] if entry["kind"] == "tool_result"]
    wanted = [expected.replace("{n}", str(number)) for number in range(rounds)]
    if not all(part in text for part, text in zip(wanted, results, strict=True)):
        raise AssertionError(f"wrong result of {tool}: {results[0][-300:]!r}")
    return elapsed * 1000


def bare_shell_ms() -> float:
    started = time.perf_counter()
    for _ in range(ROUNDS):
        subprocess.run([shutil.which("bash"), "-c", "echo 1"], capture_output=True, check=True)
    return (time.perf_counter() - started) * 1000 / ROUNDS


async def round_trips(gateway: rig.Gateway, driver: rig.Driver) -> list[Row]:
    """From one model call to the next: the scripted model's time counts against anyy."""
    for number in range(ROUNDS):
        (gateway.paths.workspace / f"{number}.txt").write_text(f"file {number}\n")
    rows = []
    for tool, arguments, expected in [
        ("read", {"path": "{n}.txt"}, "file {n}"),
        ("write", {"path": "{n}.txt", "content": "changed"}, "Changed {n}.txt"),
        ("shell", {"command": "echo {n}"}, "{n}"),
    ]:
        walls, cpu_before = [], gateway.cpu_s()
        for _ in range(5):
            own = bare_shell_ms() if tool == "shell" else 0
            walls.append(await use(driver, tool, arguments, expected, ROUNDS) / ROUNDS - own)
        cpu = (gateway.cpu_s() - cpu_before) * 1000 / (5 * ROUNDS)
        rows += [
            (f"`{tool}` round trip: ms added", statistics.median(walls), "under 5"),
            (f"`{tool}` round trip: gateway CPU ms", cpu, ""),
        ]
    return rows


async def flood(gateway: rig.Gateway, driver: rig.Driver) -> list[Row]:
    async def other_turn_ms() -> float:
        session_id, started = await driver.session(), time.perf_counter()
        await driver.turn(session_id, "other", 20)
        elapsed = time.perf_counter() - started
        await asyncio.sleep(0.02)
        return elapsed * 1000

    quiet = [await other_turn_ms() for _ in range(50)]
    memory, beside = gateway.memory_mb(), []
    flooding = asyncio.create_task(use(driver, "shell", {"command": FLOOD}, "characters left out"))
    while not flooding.done():
        beside.append(await other_turn_ms())
    kept = max(path.stat().st_size for path in gateway.paths.objects.glob("*/*"))
    return [
        ("1 GB of output: seconds", await flooding / 1000, ""),
        (
            "1 GB of output: gateway's peak growth, MB",
            gateway.peak_memory_mb() - memory,
            "under 20",
        ),
        ("1 GB of output: MiB kept", kept / 2**20, "50"),
        ("Another session's turn, quiet: median ms", statistics.median(quiet), ""),
        ("Another session's turn, meanwhile: median ms", statistics.median(beside), "no stall"),
        ("Another session's turn, meanwhile: slowest ms", max(beside), "no stall"),
    ]


def make_project(folder: Path, files: int) -> None:
    folder.mkdir()
    (folder / ".gitignore").write_text("".join(f"*.x{n}\nbuild{n}/\n" for n in range(25)))
    for number in range(files):
        path = folder / f"package{number // 50}/module{number}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"def function_{number}(value):\n    return value\n" * 100)
    (folder / "long.txt").write_text("".join(f"line {n} of the text\n" for n in range(files * 20)))


async def large_inputs(gateway: rig.Gateway, driver: rig.Driver, files: int) -> list[Row]:
    make_project(gateway.paths.workspace / str(files), files)
    last, lines = files - 1, files * 20
    tree, text = {"path": str(files)}, {"path": f"{files}/long.txt"}
    cases = [
        ("find", f"{files:,} files", tree | {"pattern": f"module{last}.py"}, f"module{last}.py"),
        ("grep", f"{files:,} files", tree | {"pattern": r"line 7 of\b"}, "long.txt:8:"),
        ("read", f"{lines:,} lines", text | {"offset": lines}, f"line {lines - 1} "),
        ("edit", f"{lines:,} lines", text | {"old_text": "line 9 ", "new_text": ""}, "Changed"),
    ]
    return [
        (f"`{tool}` in {size}: ms", await use(driver, tool, arguments, expected), "")
        for tool, size, arguments, expected in cases
    ]


async def measure(gateway: rig.Gateway) -> list[Row]:
    async with rig.driver(gateway.paths) as driver:
        return [
            ("One fsync: ms", rig.fsync_ms(), ""),
            *await round_trips(gateway, driver),
            *await flood(gateway, driver),
            *await large_inputs(gateway, driver, 1_000),
            *await large_inputs(gateway, driver, 10_000),
        ]


def main() -> None:
    with rig.scripted_model() as url, rig.gateway(url, '[tools]\napproval = "allow"') as gateway:
        rig.print_table(("Measure", "Result", "Target"), uvloop.run(measure(gateway)))


if __name__ == "__main__":
    main()
