"""Where the time to a first token goes: the steps that it cannot do without, each timed alone."""

import statistics
import time

import aiohttp
import orjson
import uvloop

from benchmarks import model_server, rig

SAMPLES = 300
LONG_TURNS = 500


async def median_ms(step):
    times = []
    for number in range(SAMPLES):
        started = time.perf_counter()
        await step(number)
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


async def bare_request_ms(url, earlier_turns):
    """A ready-made body of the same size, from aiohttp to the server, up to its first bytes."""
    history = [{"role": "assistant", "content": model_server.reply("x")}] * earlier_turns
    body = orjson.dumps({"messages": [*history, {"content": model_server.prompt("x")}]})
    times = []
    async with aiohttp.ClientSession() as http:
        for _ in range(SAMPLES):
            started = time.perf_counter()
            async with http.post(f"{url}/chat/completions", data=body) as response:
                await response.content.read(1)
                times.append(time.perf_counter() - started)
                await response.read()
    return statistics.median(times) * 1000


async def measure(url, paths):
    async with rig.driver(paths) as driver:
        long, *new = [await driver.session() for _ in range(SAMPLES + 1)]
        old = [await driver.turn(long, "x") for _ in range(LONG_TURNS + 10)][-21:]
        fresh = [await driver.turn(session_id, "x") for session_id in new]
        call = driver.client.call
        trip = await median_ms(lambda n: call("session.queue.list", session_id=long))
        write = await median_ms(lambda n: call("session.rename", session_id=long, title=f"t{n}"))
    totals = [statistics.median(each) * 1000 for each in (fresh, old)]
    requests = [await bare_request_ms(url, turns) for turns in (0, LONG_TURNS)]
    rest = [total - write - request for total, request in zip(totals, requests, strict=True)]
    rig.print_table(
        ("ms", "New session", "After 1,000 messages"),
        [
            ("A WebSocket round trip to the session", trip, trip),
            (f"The smallest commit, with {rig.fsync_ms():.2f} of fsync", *[write - trip] * 2),
            ("A bare HTTP request of that size", *requests),
            ("The rest: entries, events, prompt and request", *rest),
            ("First token", *totals),
        ],
    )


if __name__ == "__main__":
    with rig.scripted_model() as url, rig.gateway(url) as gateway:
        uvloop.run(measure(url, gateway.paths))
