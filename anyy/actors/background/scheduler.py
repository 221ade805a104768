"""The Scheduler actor. Schedules stay on disk, and one timer waits for the earliest."""

import asyncio
import logging
from typing import Any, NamedTuple

from msgspec.structs import replace

from anyy.actors import requests
from anyy.actors.engine import Engine
from anyy.actors.runtime import LoopActor
from anyy.actors.session import budgets
from anyy.conversation.entries import Setting
from anyy.conversation.errors import AnyyError, Conflict
from anyy.conversation.schedules import RETRY_S, Firing, Schedule
from anyy.conversation.state import SessionState
from anyy.store import schedules, sessions

log = logging.getLogger(__name__)

BATCH = 4  # firings started together; more would make a chat wait behind them
REPLAN_BATCH = 100
# Timers stand still while the machine sleeps, and take no notice when its clock is set.
LONGEST_WAIT_S = 30


class Wake:
    pass


class Add(NamedTuple):
    schedule: Schedule


class Delete(NamedTuple):
    schedule_id: str


class SetPaused(NamedTuple):
    schedule_id: str
    paused: bool


class FireNow(NamedTuple):
    schedule_id: str


class Scheduler(LoopActor):
    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine
        self._store = engine.services.store
        self._ids = engine.services.ids
        self._alarm: asyncio.TimerHandle | None = None

    def on_receive(self, message: object) -> Any:
        return self._wake() if isinstance(message, Wake) else self._change(message)

    def on_stop(self) -> None:
        self._set_alarm(None)

    async def _change(self, message: object) -> Schedule:
        """Returns the schedule as it now is."""
        match message:
            case Add(schedule):
                await self._store.write(schedules.add, schedule)
            case Delete(schedule_id):
                schedule = self._store.peek(schedules.load, schedule_id)
                await self._store.write(schedules.delete, schedule.id)
            case SetPaused(schedule_id, paused):
                schedule, now = self._store.peek(schedules.load, schedule_id), self._ids.now()
                schedule = replace(schedule, paused=True) if paused else schedule.resumed(now)
                await self._store.write(schedules.save, [schedule])
            case FireNow(schedule_id):
                schedule = await self._fire_now(self._store.peek(schedules.load, schedule_id))
        self._set_alarm(0)
        return schedule

    async def _wake(self) -> None:
        try:
            self._set_alarm(await self._work())
        except Exception as error:
            is_fault = not isinstance(error, AnyyError)
            log.error("Schedules wait %d s: %s", RETRY_S, error, exc_info=is_fault)
            self._set_alarm(RETRY_S)

    async def _work(self) -> float | None:
        """Do one batch. Returns the seconds until there may be more."""
        store, now = self._store, self._ids.now()
        if stale := store.peek(schedules.planned_by_a_later_clock, now, REPLAN_BATCH):
            await store.write(schedules.save, [each.planned(now) for each in stale])
            return 0
        if due := store.peek(schedules.due, now, BATCH):
            await self._carry_out([self._decide(each, now) for each in due])
        if (wake_at := store.peek(schedules.next_wake)) is None:
            return None
        return min(max(0, wake_at - self._ids.now()), LONGEST_WAIT_S)

    def _decide(self, schedule: Schedule, now: float) -> Schedule:
        due_at = schedule.next_at
        if due_at is None or due_at > now:
            return schedule  # it is only its last firing that still has to be submitted
        schedule, previous = schedule.advanced(now), self._last_session(schedule)
        if self._is_unfinished(schedule, previous):
            return schedule.skipping(due_at)
        if previous and budgets.would_end_alike(self._engine.services, previous):
            return schedule.skipping(due_at)  # the user has been told once
        return schedule.firing(due_at, previous, self._ids.session())

    async def _fire_now(self, schedule: Schedule) -> Schedule:
        previous = self._last_session(schedule)
        if schedule.last and self._is_unfinished(schedule, previous):
            raise Conflict(
                f"Its last run is unfinished, in session {schedule.last.session_id}. "
                "Wait for it, answer it or stop it."
            )
        firing = schedule.firing(self._ids.now(), previous, self._ids.session())
        return (await self._carry_out([firing]))[0]

    def _last_session(self, schedule: Schedule) -> SessionState | None:
        return self._store.peek(sessions.find, schedule.last.session_id) if schedule.last else None

    def _is_unfinished(self, schedule: Schedule, session: SessionState | None) -> bool:
        if schedule.last is None or schedule.last.submission_id is None:
            return schedule.last is not None
        if session is None or session.execution is None:
            return False
        # A resident that is only talking with the user takes the firing as a follow-up.
        result = self._store.peek(sessions.result, schedule.last.submission_id)
        return not (schedule.resident and result and result["execution_id"] != session.execution.id)

    async def _carry_out(self, decided: list[Schedule]) -> list[Schedule]:
        """Store the decisions, submit their firings, and store that they were submitted."""
        await self._store.write(schedules.save, decided)
        submitting = [self._submit(each, each.unsubmitted) for each in decided if each.unsubmitted]
        submitted = await asyncio.gather(*submitting)
        if submitted:
            await self._store.write(schedules.save, submitted)
        return submitted

    async def _submit(self, schedule: Schedule, firing: Firing) -> Schedule:
        """Both steps may be repeated: the session's id is fixed, and the submission has a key."""
        settings, now = self._engine.services.profile.current_settings(), self._ids.now()
        session = schedule.session(firing, Setting(settings.model, settings.effort), now)
        try:
            await self._engine.open(session)
            accepted = await self._engine.ask(
                requests.Submit(session.id, schedule.message, key=firing.key)
            )
            firing = replace(firing, submission_id=accepted["submission_id"], error=None)
        except AnyyError as error:
            firing = replace(firing, error=str(error), retry_at=now + RETRY_S)
        return replace(schedule, last=firing)

    def _set_alarm(self, delay: float | None) -> None:
        if self._alarm:
            self._alarm.cancel()
        if delay is not None:
            self._alarm = asyncio.get_running_loop().call_later(delay, self.actor_ref.tell, Wake())
