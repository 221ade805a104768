"""One seeded schedule: random clients against the real actors, through several crashes."""

import asyncio
import logging
import warnings
from contextlib import AsyncExitStack
from pathlib import Path
from random import Random

import apsw
import pykka

from anyy.actors import requests
from anyy.actors.background import Background
from anyy.actors.engine import Engine
from anyy.actors.services import Services
from anyy.conversation.errors import AnyyError
from anyy.profile.profile import Profile
from anyy.store import sessions, tree
from anyy.store.objects import Objects
from anyy.tools.toolbox import Toolbox
from tests.simulation import background, machine
from tests.simulation.clients import Clients
from tests.simulation.ledger import Ledger

STEPS = 60
PAUSES_S = [0, 0, 0.001, 0.004, 0.02, 0.06, 0.2, 0.5, 3]
DOWNTIMES_S = [0.1, 5, 5, 4_000]


class Schedule:
    def __init__(self, seed, paths):
        self.random = Random(seed)
        self.paths = paths
        self.database = Path(f"/simulation-{seed}")
        self.clock = machine.Clock(self.random.choice(background.STARTS))
        self.nightly_id = None
        self.ledger = Ledger()
        self.clients = Clients(self.random, self.ledger)
        self.tools = machine.simulated_tools(self.random, self.ledger.complain)
        self.steps_left = STEPS

    def run(self):
        keeps_it_in_memory = apsw.Connection(str(self.database), vfs="memdb")
        faults = FaultLog(self.ledger.complain)
        logging.getLogger().addHandler(faults)
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "coroutine .* never awaited")  # after a crash
                while not self._live_once():
                    self.clock.now += self.random.choice(DOWNTIMES_S)
        finally:
            logging.getLogger().removeHandler(faults)
            keeps_it_in_memory.close()

    def _live_once(self):
        """From a start to a crash. Returns True if the schedule ended instead."""
        loop = machine.VirtualLoop(self.clock, self.random)
        others = set(pykka.ActorRegistry.get_all())
        try:
            return loop.run_until_complete(self._life())
        finally:
            self.store.is_cut_off = True
            logging.disable()
            for ref in set(pykka.ActorRegistry.get_all()) - others:
                pykka.ActorRegistry.unregister(ref)
                ref.actor_stopped.set()
            while tasks := asyncio.all_tasks(loop):
                for task in tasks:
                    task.cancel()
                loop.run_until_complete(asyncio.wait(tasks, timeout=0.001))
            loop.close()
            logging.disable(logging.NOTSET)
            self.store.close()

    async def _life(self):
        random, profile = self.random, Profile(self.paths)
        self.store = machine.SimulatedStore(self.database, Objects(self.paths.objects), random)
        self.models = machine.SimulatedModels(random, self.ledger.complain)
        ids = machine.SeededIds(self.store.peek(tree.last_id), self.clock, random)
        self.engine = Engine(Services(profile, self.store, self.models, Toolbox(profile), ids))
        self.engine.services.toolbox.add(*self.tools)
        self.parts = AsyncExitStack()  # left open by a crash
        away = Background(self.engine)
        await self.parts.enter_async_context(self.engine.running())
        await self.parts.enter_async_context(away.running())
        self.nightly_id = self.nightly_id or await background.add_nightly(self.engine, away)
        self.clients.connect(self.engine, away)

        while self.steps_left:
            self.steps_left -= 1
            fate = random.random()
            if fate < 0.04:
                if fate < 0.01:
                    await self.parts.aclose()  # a clean stop
                return False
            if fate < 0.07:
                self.store.failures_to_come = random.choice([1, 1, 4])
            self.clients.act()
            await asyncio.sleep(random.choice(PAUSES_S))
            self.store.peek(self.ledger.check)
        await self._heal()
        await self.parts.aclose()
        return True

    async def _heal(self):
        """With a sound disk and model, every input comes to a result and all followers agree."""
        self.models.is_healthy, self.store.failures_to_come = True, 0
        await self.clients.end_schedules(keep=self.nightly_id)
        await asyncio.sleep(background.NIGHT_S)
        self.store.peek(background.check_night, self.nightly_id)
        for _ in range(100):
            await asyncio.sleep(10)
            self.store.peek(self.ledger.check)
            if not await self.clients.unblock() and not self.store.peek(sessions.working):
                break
        self.store.peek(self.ledger.check)
        assert not self.store.peek(sessions.working), "some work never ended"
        assert not self.ledger.unanswered(), "an input never got a result"
        assert not self.clients.open_requests, "a request was never answered"
        for session_id, follower in self.clients.followers:
            if not follower.is_lost:
                history = requests.History(session_id, limit=max(1, len(follower.entries)))
                entries = (await self.engine.ask(history))["entries"]
                assert (follower.entries, follower.partial) == (entries, ""), "a follower is wrong"


class FaultLog(logging.Handler):
    """The gateway survives a fault in an actor, so the simulation has to look for them."""

    def __init__(self, complain):
        super().__init__(logging.ERROR)
        self._complain = complain

    def emit(self, record):
        error = record.exc_info and record.exc_info[1]
        if error and not isinstance(error, machine.Planted | AnyyError):
            self._complain(self.format(record))
