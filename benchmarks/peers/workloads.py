"""The workloads. Each takes a fresh contestant and returns its figures by name."""

import asyncio
import statistics
import subprocess
import time

from benchmarks.model_server import prompt, reply, tool_prompt

WARM_UP_SESSIONS = 20


def turn(name, tokens=200, gap_ms=0):
    return f"Please {prompt(name, tokens, gap_ms)}", reply(name, tokens)


async def timed(contestant, sessions, turns_of):
    """Sessions are opened, and the process is warmed up, before the clock starts."""
    await contestant.open(WARM_UP_SESSIONS + sessions)
    await contestant.run([(index, [turn("warm")] * 3) for index in range(WARM_UP_SESSIONS)])
    await contestant.catch_up()
    scripts = [(WARM_UP_SESSIONS + index, turns_of(f"s{index}")) for index in range(sessions)]
    cpu, started = contestant.meter.cpu_s(), time.perf_counter()
    turns = len(await contestant.run(scripts))
    seconds = time.perf_counter() - started
    await contestant.catch_up()
    return {
        "seconds": seconds,
        "turns/s": turns / seconds,
        "CPU ms a turn": (contestant.meter.cpu_s() - cpu) * 1000 / turns,
        "peak MB": contestant.meter.peak_memory_mb(),
    }


def chats(sessions, turns, tokens):
    def turns_of(name):
        return [turn(f"{name}t{number}", tokens) for number in range(turns)]

    return lambda contestant: timed(contestant, sessions, turns_of)


def streams(sessions):
    return lambda contestant: timed(contestant, sessions, lambda name: [turn(name, gap_ms=20)])


async def tool_turns(contestant):
    for number in range(10):
        (contestant.folder / f"file{number}.txt").write_text("A line of a small file.\n" * 100)

    def turns_of(name):
        return [
            (f"Please {tool_prompt(name, 'read', {'path': 'file{n}.txt'}, 10)}", reply(name, 5))
        ]

    return await timed(contestant, 50, turns_of)


async def first_token(contestant):
    await contestant.open(101)
    await contestant.run([(100, [turn(f"t{number}") for number in range(490)])])
    old = await contestant.run([(100, [turn(f"t{number}") for number in range(21)])])
    new = [(await contestant.run([(index, [turn("new")])]))[0] for index in range(100)]
    return {"new ms": statistics.median(new) * 1000, "long ms": statistics.median(old) * 1000}


async def one_shot(contestant):
    question, expected = turn("cli")
    times = []
    for _ in range(7):
        started = time.perf_counter()
        printed = subprocess.check_output(
            [*contestant.one_shot, question],
            stdin=subprocess.DEVNULL,
            cwd=contestant.folder,
            env=contestant.environment,
            text=True,
        )
        times.append(time.perf_counter() - started)
        assert printed.strip() == expected, printed
    return {"ms": statistics.median(times) * 1000}


async def idle(contestant):
    await contestant.open(1)
    await contestant.run([(0, [turn("one")])])
    await asyncio.sleep(3)
    return {"MB": contestant.meter.memory_mb()}
