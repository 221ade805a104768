"""The clock, the disk and the model of the simulation. Everything else is the real thing."""

import asyncio
import json
from collections import Counter

import apsw

from anyy.conversation.entries import ToolCall, Usage
from anyy.conversation.ids import Ids
from anyy.conversation.questions import Question
from anyy.conversation.replies import ModelError, Reply
from anyy.models.request import Abilities
from anyy.store.store import Store
from anyy.store.writer import Unwrapped, Write, carry_out
from anyy.tools.context import Note, ToolContext
from anyy.tools.tool import tool

WINDOW = 6_000


class Planted(Exception):
    """A fault that the simulation put into an actor on purpose."""


class Clock:
    def __init__(self, now):
        self.now = now

    def select(self, timeout):
        assert timeout is not None, "everything waits, and nothing will ever happen"
        self.now += timeout
        return []


class VirtualLoop(asyncio.BaseEventLoop):
    """Time jumps to the next timer. Mailboxes and threads take turns in a seeded order."""

    def __init__(self, clock, random):
        super().__init__()
        self._selector, self._random = clock, random
        self._clock_resolution = 1e-6

    def time(self):
        return self._selector.now

    def call_soon(self, callback, *args, context=None):
        if getattr(callback, "__name__", "") == "_drain" and self._random.random() < 0.3:
            return self.call_later(self._random.random() / 500, callback, *args)
        return super().call_soon(callback, *args, context=context)

    def run_in_executor(self, executor, function, *args):
        async def later():
            await asyncio.sleep(self._random.random() / 200)
            return function(*args)

        return self.create_task(later())

    def _process_events(self, events):
        pass

    def _write_to_self(self):
        pass


class SeededIds(Ids):
    def __init__(self, last_entry_id, clock, random):
        super().__init__(last_entry_id)
        self._clock, self._random = clock, random

    def now(self):
        return self._clock.now

    def session(self):
        return f"{self._random.getrandbits(64):016x}"

    ordered = session


class SimulatedStore(Store):
    """Commits take time, and so does hearing of them: a crash may fall on either side."""

    def __init__(self, path, objects, random):
        self.random = random
        self.failures_to_come = 0
        self.is_cut_off = False
        self._group = []
        super().__init__(path, objects, vfs="memdb")

    def _start_writer(self, db):
        self._db = db

    def _stop_writer(self):
        self._db.close()

    def _submit(self, write):
        if not self._group:
            self._loop.call_later(self.random.random() / 100, self._commit)
        if self.failures_to_come and not isinstance(write, Unwrapped):
            self.failures_to_come -= 1
            write = Write(lambda db, apply=write.apply: _fill_disk(apply(db)), write.ticket)
        self._group.append(write)

    def _commit(self):
        group, self._group = self._group, []
        if not self.is_cut_off:
            outcomes = carry_out(self._db, group)
            self._loop.call_later(self.random.random() / 100, self._resolve, outcomes)


def _fill_disk(_result):
    raise apsw.FullError("database or disk is full")


class SimulatedModels:
    def __init__(self, random, complain):
        self.random = random
        self.is_healthy = False
        self.tools = ["effect", "guarded", "look", "ask_user", "delegate", "no_such_tool"]
        self._complain = complain
        self._calls_under_way = Counter()

    def check(self, name):
        pass

    def route(self, name, last_model):
        return (name,)

    def notices(self, name):
        return []

    async def abilities(self, route, sink):
        return Abilities(WINDOW, calls_tools=False)

    async def complete(self, route, request, sink):
        if problem := fault_in(request.context.entries):
            self._complain(f"an invalid request: {problem}")
        self._calls_under_way[request.session_id] += 1
        try:
            if self._calls_under_way[request.session_id] > 1:
                self._complain("two turns of one session at once")
            return await self._stream(route[0], sink)
        except ModelError:
            sink.reset()
            raise
        finally:
            self._calls_under_way[request.session_id] -= 1

    async def _stream(self, model, sink):
        random, text = self.random, ""
        for _ in range(random.randrange(1, 4)):
            await asyncio.sleep(random.random() / 10)
            piece = "word " * random.choice([1, 1, 1, 400])
            text += piece
            sink.text(piece)
        await asyncio.sleep(random.random() / 10)
        fate = 1 if self.is_healthy else random.random()
        if fate < 0.16:
            kind = random.choice(["transient", "transient", "request", "overflow"])
            raise ModelError(kind, f"scripted {kind} error")
        if fate < 0.18:
            raise Planted
        calls = [self._call() for _ in range(random.randrange(1, 4))] if fate < 0.55 else []
        usage = Usage(random.randrange(WINDOW // 2), 10)
        return Reply(text, calls=tuple(calls), usage=usage, cut=0.52 < fate < 0.58, model=model)

    def _call(self):
        name = self.random.choice(self.tools)
        field = {"ask_user": "question", "delegate": "prompt"}.get(name, "mark")
        arguments = json.dumps({field: f"{self.random.getrandbits(48):x}"})
        call_id = self.random.choice(["", "same", "not portable!", f"c{arguments[-8:-2]}"])
        return ToolCall(call_id, name, arguments if self.random.random() < 0.95 else "{")


def fault_in(entries):
    open_calls, calls, inputs = set(), set(), set()
    for entry in entries:
        if entry.kind == "tool_result":
            if entry.call_id not in open_calls:
                return "a result without its call"
            open_calls.remove(entry.call_id)
        elif open_calls:
            return "a call without its result"
        elif not (entry.text.strip() or entry.calls):
            return "an empty message"
        if entry.submission_id in inputs or any(call.id in calls for call in entry.calls):
            return "an input or a call twice"
        inputs |= {entry.submission_id} - {None}
        open_calls |= {call.id for call in entry.calls}
        calls |= open_calls
    if open_calls:
        return "a call without its result"
    return "it ends with the model's own words" if entries[-1].kind == "assistant" else None


def simulated_tools(random, complain):
    """Tools whose effects must happen at most once, whatever crashes or is asked."""
    done = set()

    async def have_effect(context, mark):
        if mark in done:
            complain("a tool call ran twice")
        done.add(mark)
        await context.note(Note({"began": True}))
        await asyncio.sleep(random.random() / 5)
        return "done " * random.choice([1, 1, 900])

    @tool(asks_first=False)
    async def effect(context: ToolContext, mark: str) -> str:
        return await have_effect(context, mark)

    @tool(asks_first=False, together=True)
    async def guarded(context: ToolContext, mark: str) -> str:
        context.require_approval(Question("approval", f"Do {mark}?"))
        return await have_effect(context, mark)

    @tool(asks_first=False, together=True)
    async def look(context: ToolContext, mark: str) -> str:
        return await have_effect(context, mark)

    return effect, guarded, look
