"""How quickly a steer is acknowledged and a stop settles, while 200 other sessions stream."""

import asyncio
import multiprocessing
import time

import uvloop

from anyy.client import calls
from benchmarks import model_server, rig

OTHERS = 200
SAMPLES = 400


def keep_loaded(paths, ready, done):
    """In a process of its own, so that reading its events does not delay the measured client."""

    async def load():
        async with rig.streaming_load(paths, OTHERS):
            ready.set()
            await asyncio.to_thread(done.wait)

    uvloop.run(load())


async def timed(client, call):
    started = time.perf_counter()
    return await client.send(call), (time.perf_counter() - started) * 1000


async def measure(paths):
    steers, stops = [], []
    async with rig.driver(paths) as driver:
        client = driver.client
        for _ in range(SAMPLES):
            session_id = await driver.session()
            heard = driver.heard[session_id] = rig.Heard()
            first = await client.send(calls.submit(session_id, model_server.prompt("x", 200, 20)))
            while not heard.text:
                await asyncio.sleep(0.02)
            _, steer_ms = await timed(client, calls.submit(session_id, "left", queue="steering"))
            _, stop_ms = await timed(client, calls.abort(session_id, heard.execution_id))
            result = await client.send(calls.wait(first["submission_id"]))
            held = await client.send(calls.list_queues(session_id))
            assert result["outcome"] == "aborted" and held["steering"][0]["text"] == "left"
            steers.append(steer_ms)
            stops.append(stop_ms)
    rig.print_table(
        (f"With {OTHERS} other sessions streaming", "median ms", "p99 ms", "Target"),
        [
            (name, rig.percentile(times, 0.5), rig.percentile(times, 0.99), target)
            for name, times, target in [
                ("steer acknowledged", steers, 20),
                ("stop settled", stops, 50),
            ]
        ],
    )


def main():
    with rig.scripted_model() as url, rig.gateway(url) as gateway:
        ready, done = multiprocessing.Event(), multiprocessing.Event()
        load = multiprocessing.Process(target=keep_loaded, args=(gateway.paths, ready, done))
        load.start()
        try:
            assert ready.wait(60), "the load did not start"
            uvloop.run(measure(gateway.paths))
        finally:
            done.set()
            load.join()
        assert load.exitcode == 0, "the load got a wrong reply"


if __name__ == "__main__":
    main()
