"""Clients that do anything at any time, often on stale knowledge."""

import asyncio
from contextlib import suppress

from anyy.actors import requests
from anyy.actors.background import drafting, scheduler
from anyy.actors.runtime import ask
from anyy.conversation.errors import AnyyError, Conflict, NotFound
from anyy.store import sessions
from tests.simulation import background
from tests.simulation.ledger import Follower

WEIGHTS = {
    "submit": 24,
    "resubmit": 3,
    "edit": 5,
    "steer": 4,
    "cancel": 3,
    "clear": 3,
    "modes": 2,
    "stop": 7,
    "stop_blindly": 1,
    "cancel_retry": 2,
    "go_on": 5,
    "answer": 10,
    "follow": 3,
    "set_model": 1,
    "compact": 3,
    "navigate": 4,
    "fork": 1,
    "delete": 1,
    "create": 2,
    "schedule": 1,
}


class Clients:
    def __init__(self, random, ledger):
        self.random = random
        self.ledger = ledger
        self.sent = []  # every Submit, acknowledged or not
        self.executions_seen = []

    def connect(self, engine, away):
        self.away = away
        self.engine = engine
        self.store = engine.services.store
        self.open_requests = set()
        self.followers = []

    def act(self):
        """Start one action, without waiting for its reply."""
        (action,) = self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))
        if states := self._states():
            state = self.random.choice(states[:2] + states)
            if state.execution:
                self.executions_seen.append((state.id, state.execution.id))
        else:
            action, state = "create", None
        task = asyncio.create_task(self._perform(action, state))
        self.open_requests.add(task)
        task.add_done_callback(self.open_requests.discard)

    async def unblock(self):
        """Answer every question and release every held input. Returns whether there were any."""
        blocked = False
        for state in self._states():
            if state.status == "needs_input":
                await self._perform("answer", state)
            elif state.status == "idle" and self.store.peek(sessions.queues, state).inputs:
                await self._perform("go_on", state)
            else:
                continue
            blocked = True
        return blocked

    async def end_schedules(self, keep):
        await asyncio.sleep(1)  # for any that is being added
        for schedule_id in self.store.peek(background.ids_of_schedules):
            if schedule_id != keep:
                await ask(self.away.scheduler, scheduler.Delete(schedule_id))

    def _states(self):
        rows = self.store.peek(lambda db: list(db.execute("SELECT state FROM sessions")))
        return [sessions.decode_state(body) for (body,) in rows]

    async def _perform(self, action, state):
        try:
            with suppress(AnyyError):
                await getattr(self, action)(state)
        except Exception as error:
            self.ledger.complain(f"{action} raised {error!r}")

    async def _accept(self, request):
        submission = (await self.engine.ask(request))["submission_id"]
        self.ledger.owners[submission] = request.session_id
        return submission

    def _some_input(self, state):
        known = [each for each in self.ledger.texts if self.ledger.owners[each] == state.id]
        if not known:
            raise NotFound("nothing was sent yet")
        return self.random.choice(known[-3:])

    def _some_entry(self, state):
        latest = "SELECT id FROM entries WHERE session_id = ? ORDER BY id DESC LIMIT 12"
        rows = self.store.peek(lambda db: list(db.execute(latest, (state.id,))))
        return str(self.random.choice(rows)[0]) if rows else "0"

    def _text(self):
        return f"input {self.random.getrandbits(48):x}"

    async def create(self, _state):
        await self.engine.open(self.engine.draft_session(model="simulated/m"))

    async def schedule(self, _state):
        wish = drafting.Wish(self._text(), every_s=1, resident=self.random.random() < 0.5)
        await background.add(self.engine, self.away, wish)

    async def submit(self, state):
        text, queue = self._text(), self.random.choice(["steering", "follow_up"])
        self.sent.append(requests.Submit(state.id, text, key=text, queue=queue))
        await self._send(self.sent[-1])

    async def resubmit(self, _state):
        if self.sent:
            await self._send(self.random.choice(self.sent[-5:]))

    async def _send(self, request):
        submission = await self._accept(request)
        if request.key not in self.ledger.keyed:
            self.ledger.texts[submission].add(request.text)
        assert self.ledger.keyed.setdefault(request.key, submission) == submission

    async def edit(self, state):
        submission, text = self._some_input(state), self._text()
        texts = self.ledger.texts[submission]
        replaced = set(texts)
        texts.add(text)
        try:
            await self.engine.ask(requests.UpdateInput(state.id, submission, text))
        except Conflict:
            texts.discard(text)
        else:
            texts -= replaced

    async def steer(self, state):
        await self.engine.ask(requests.SteerInput(state.id, self._some_input(state)))

    async def cancel(self, state):
        submission = self._some_input(state)
        await self.engine.ask(requests.CancelInput(state.id, submission))
        self.ledger.removed.add(submission)

    async def clear(self, state):
        cleared = await self.engine.ask(requests.ClearQueues(state.id))
        self.ledger.removed |= {each["submission_id"] for each in cleared["inputs"]}

    async def modes(self, state):
        modes = self.random.choices(["all", "one-at-a-time"], k=2)
        await self.engine.ask(requests.QueueModes(state.id, *modes))

    async def stop(self, _state):
        if self.executions_seen:
            session_id, execution_id = self.random.choice(self.executions_seen[-4:])
            self.ledger.stopped_executions.add(execution_id)
            await self.engine.ask(requests.Abort(session_id, execution_id))

    async def stop_blindly(self, state):
        self.ledger.stopped_blindly.add(state.id)
        await self.engine.ask(requests.Abort(state.id))

    async def cancel_retry(self, state):
        await self.engine.ask(requests.CancelRetry(state.id))

    async def go_on(self, state):
        await self._accept(requests.Continue(state.id))

    async def answer(self, _state):
        asking = [state for state in self._states() if state.status == "needs_input"]
        if asking:
            state = self.random.choice(asking)
            question = state.execution.question
            is_approval = question.kind == "approval"
            given = {"approve": self.random.random() < 0.8} if is_approval else {"text": "so"}
            await self._accept(requests.AnswerQuestion(state.id, question.id, **given))

    async def follow(self, state):
        follower = Follower()
        follower.begin(await self.engine.ask(requests.Subscribe(state.id, follower)))
        self.followers.append((state.id, follower))

    async def set_model(self, state):
        await self.engine.ask(requests.SetModel(state.id, f"simulated/{self.random.random()}"))

    async def compact(self, state):
        await self.engine.ask(requests.Compact(state.id))

    async def navigate(self, state):
        summarize = self.random.random() < 0.5
        await self.engine.ask(requests.Navigate(state.id, self._some_entry(state), summarize))

    async def fork(self, state):
        self.ledger.stopped_blindly.add(state.id)
        point = self.random.choice([None, self._some_entry(state)])
        await self.engine.ask(requests.Fork(state.id, point, self.random.random() < 0.3))

    async def delete(self, state):
        self.ledger.maybe_deleted.append(state.id)
        try:
            await self.engine.ask(requests.Delete(state.id))
        except Conflict:
            self.ledger.maybe_deleted.remove(state.id)
