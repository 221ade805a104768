"""Mixed work with a failing model and stalled clients: first kills, then a watch for growth."""

import asyncio
import os
import random
import statistics
import time
from contextlib import suppress

import psutil
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from anyy.client import Disconnected, NoGateway, launch
from anyy.client.aio import AsyncClient
from anyy.client.wire import find_gateway
from anyy.conversation.errors import Conflict, Failed, NotFound
from benchmarks import model_server, rig
from tests.durability import audit

MINUTES = float(os.environ.get("SOAK_MINUTES", 20))
SHARE_WITH_KILLS = 0.35
USERS = 10
SETTINGS = """
[retry]
base_delay_s = 0.05
[tools]
approval = "allow"
"""


class User:
    """Opens a session, works in it, checks it against what was acknowledged, and starts over."""

    def __init__(self, paths, seed):
        self.paths, self.random = paths, random.Random(seed)
        self.client = None
        self.inputs_checked = 0

    async def call(self, method, **params):
        while True:
            try:
                self.client = self.client or await AsyncClient.connect(self.paths)
                return await self.client.call(method, **params)
            except (NoGateway, Disconnected):
                self.client = None
                await asyncio.sleep(0.1)

    async def work(self, until):
        while time.monotonic() < until:
            session = {"session_id": (await self.call("session.create"))["session_id"]}
            await self.call("session.subscribe", **session)
            sent = [await self._send(session) for _ in range(self.random.randrange(2, 12))]
            await self._check(session, sent)
            await self._tidy(session)
        await self.client.close()

    async def _send(self, session):
        name = f"m{self.random.getrandbits(48):x}"
        text = self.random.choice(
            [
                model_server.prompt(name, 40, gap_ms=10),
                model_server.prompt(name, 1_000),
                model_server.tool_prompt(name, "shell", {"command": "echo {n}"}, rounds=2),
                model_server.tool_prompt(name, "delegate", {"prompt": model_server.prompt("c", 9)}),
            ]
        )
        queue = self.random.choice(["steering", "follow_up"])
        accepted = await self.call("session.submit", **session, text=text, key=name, queue=queue)
        await asyncio.sleep(self.random.random())
        if self.random.random() < 0.15:
            await self.call("session.abort", **session)
        return text, accepted

    async def _check(self, session, sent):
        while (state := await self.call("session.get", **session))["status"] != "idle" or any(
            state["queue"].values()
        ):
            with suppress(Conflict):
                await self.call("session.continue", **session)
            await asyncio.sleep(0.2)
        entries = (await self.call("session.history", **session, limit=500))["entries"]
        inputs = [entry["text"] for entry in entries if entry["kind"] == "user"]
        assert sorted(inputs) == sorted(text for text, _ in sent)
        for _, accepted in sent:
            result = await self.call("session.wait", **accepted)
            assert result["outcome"] != "completed" or "cut" not in result["answer"]
        self.inputs_checked += len(sent)

    async def _tidy(self, session):
        method = self.random.choice(["compact", "fork", "delete", "history"])
        with suppress(Conflict, Failed, NotFound):
            await self.call(f"session.{method}", **session)
        await self.call("session.search", query="lantern", limit=3)
        await self.call("session.unsubscribe", **session)


async def stall(paths, until):
    """Hear of every session, and read nothing."""
    while time.monotonic() < until:
        with suppress(NoGateway, OSError, WebSocketException):
            address = find_gateway(paths)
            stalled = await connect(address.url, max_queue=1, **address.options())
            await stalled.send('{"jsonrpc": "2.0", "id": 1, "method": "profile.subscribe"}')
            await asyncio.sleep(min(60, until - time.monotonic()))
            stalled.transport.abort()
        await asyncio.sleep(0.1)


async def kill_then_watch(paths, started, until):
    moments, kills, samples = random.Random(0), 0, []
    while time.monotonic() < started + (until - started) * SHARE_WITH_KILLS:
        await asyncio.sleep(moments.uniform(1, 8))
        gateway = psutil.Process(find_gateway(paths).pid)
        gateway.kill()
        kills += 1
        (await asyncio.to_thread(launch.connect, paths)).close()
    gateway, watcher = psutil.Process(find_gateway(paths).pid), User(paths, 0)
    while time.monotonic() < until:
        samples.append(
            {
                "MB": gateway.memory_info().rss / 1e6,
                "descriptors": gateway.num_fds(),
                "actors": (await watcher.call("gateway.status"))["actors"],
                "WAL MB": os.path.getsize(f"{paths.database}-wal") / 1e6,
            }
        )
        await asyncio.sleep(1)
    await watcher.client.close()
    return kills, samples


async def soak(paths):
    started = time.monotonic()
    until = started + MINUTES * 60
    users = [User(paths, seed) for seed in range(USERS)]
    (kills, samples), *_ = await asyncio.gather(
        kill_then_watch(paths, started, until),
        stall(paths, until),
        *(user.work(until) for user in users),
    )
    print(f"\n{sum(user.inputs_checked for user in users):,} inputs checked, {kills} kills")
    return samples


@pytest.mark.long
def test_nothing_is_lost_and_nothing_grows():
    with rig.scripted_model(failure_rate=0.1) as url, rig.gateway(url, SETTINGS) as gateway:
        samples = asyncio.run(soak(gateway.paths))
        launch.stop(gateway.paths)
        audit.check_integrity(gateway.paths)
        assert "Traceback" not in gateway.paths.log.read_text()

    # The first third is the warm-up, in which sessions have not yet begun to retire.
    third = len(samples) // 3
    for name, slack in {"MB": 10, "descriptors": 10, "actors": 100, "WAL MB": 4}.items():
        middle, last = (
            statistics.median(sample[name] for sample in part)
            for part in (samples[third : 2 * third], samples[2 * third :])
        )
        print(f"{name}: {middle:.1f} in the middle third, {last:.1f} in the last")
        assert last <= middle + slack, name
