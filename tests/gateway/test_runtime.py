"""The contract with pykka, whose private hooks the asyncio runtime fills in."""

import asyncio
import gc

import pykka
import pytest

from anyy.actors.runtime import LoopActor, ask


class Recorder(LoopActor):
    def __init__(self, events):
        super().__init__()
        self.events = events

    def on_start(self):
        self.events.append("start")

    def on_stop(self):
        self.events.append("stop")

    def on_failure(self, kind, error, traceback):
        self.events.append(kind)

    def on_receive(self, message):
        return message()

    def double(self, number):
        return number * 2


def on_a_loop(test):
    def run():
        events = []

        async def main():
            ref = Recorder.start(events)
            await test(ref, events)
            await ref.stop(block=False)

        asyncio.run(main())

    return run


@on_a_loop
async def test_refs_registry_proxies_and_hooks_work(ref, events):
    gc.collect()
    assert pykka.ActorRegistry.get_by_urn(ref.actor_urn) is ref
    assert await ref.proxy().double(2) == 4
    assert await ref.stop(block=False) is True
    assert await ref.stop(block=False) is False
    assert (events, pykka.ActorRegistry.get_by_urn(ref.actor_urn)) == (["start", "stop"], None)


@on_a_loop
async def test_an_idle_actor_has_no_task(ref, events):
    await ask(ref, lambda: asyncio.sleep(0))
    await asyncio.sleep(0)
    assert asyncio.all_tasks() == {asyncio.current_task()}


@on_a_loop
async def test_a_coroutine_holds_the_mailbox_and_a_future_does_not(ref, events):
    gate = asyncio.get_running_loop().create_future()
    later = ask(ref, lambda: gate)
    assert await ask(ref, lambda: "overtook") == "overtook"

    async def hold():
        events.append(await gate)

    ref.tell(hold)
    behind = ask(ref, lambda: events.append("behind"))
    await asyncio.sleep(0)
    gate.set_result("gate")
    await behind
    assert (await later, events) == ("gate", ["start", "gate", "behind"])


@on_a_loop
async def test_an_error_goes_to_the_asker_or_else_stops_the_actor(ref, events):
    with pytest.raises(ZeroDivisionError):
        await ask(ref, lambda: 1 / 0)
    assert ref.is_alive()

    ref.tell(lambda: 1 / 0)
    with pytest.raises(pykka.ActorDeadError):
        await ask(ref, lambda: "never")
    assert events == ["start", ZeroDivisionError]


@on_a_loop
async def test_a_blocking_ask_is_refused_instead_of_hanging_the_loop(ref, events):
    with pytest.raises(pykka.Timeout):
        ref.ask(lambda: 1)
