"""Schedules and delegation."""

from contextlib import AbstractAsyncContextManager
from typing import Annotated, Any

from msgspec import Meta

from anyy.actors.background import Background, scheduler
from anyy.actors.background.drafting import Wish, draft
from anyy.actors.requests import Id, Parameters
from anyy.actors.runtime import ask
from anyy.conversation.errors import Failed
from anyy.conversation.schedules import Schedule
from anyy.gateway.connection import Connection
from anyy.gateway.methods import Gateway, method
from anyy.store import schedules


class ListSchedules(Parameters, frozen=True):
    cursor: Annotated[int, Meta(ge=0, le=2**53)] | None = None


class OneSchedule(Parameters, frozen=True):
    schedule_id: Id


def prepare(gateway: Gateway) -> None:
    gateway.parts[Background] = Background(gateway.engine)


def running(gateway: Gateway) -> AbstractAsyncContextManager[None]:
    background: Background = gateway.parts[Background]
    return background.running()


@method("schedule.create", "{schedule_id, next_at}")
async def create(connection: Connection, params: Wish) -> Any:
    """Run `prompt` in the background: by `cron`, each `every_s` seconds, or once `at` a time."""
    new = await _ask(connection, scheduler.Add(draft(connection.gateway.engine, params)))
    return {"schedule_id": new.id, "next_at": new.next_at}


@method("schedule.list", "{schedules, next_cursor}")
async def list_schedules(connection: Connection, params: ListSchedules) -> Any:
    """The schedules, oldest first, each with its next firing and its last outcome."""
    views, cursor = await connection.gateway.services.store.read(schedules.page, params.cursor or 0)
    return {"schedules": views, "next_cursor": cursor}


@method("schedule.delete", "{}")
async def delete(connection: Connection, params: OneSchedule) -> Any:
    """Remove a schedule. Its sessions stay, and a run under way goes on."""
    await _ask(connection, scheduler.Delete(params.schedule_id))
    return {}


@method("schedule.pause", "{}")
async def pause(connection: Connection, params: OneSchedule) -> Any:
    """Keep a schedule from firing."""
    await _ask(connection, scheduler.SetPaused(params.schedule_id, paused=True))
    return {}


@method("schedule.resume", "{next_at}")
async def resume(connection: Connection, params: OneSchedule) -> Any:
    """End a pause. Repeating firings that fell within it are left out."""
    resumed = await _ask(connection, scheduler.SetPaused(params.schedule_id, paused=False))
    return {"next_at": resumed.next_at}


@method("schedule.run", "{session_id, submission_id}")
async def run(connection: Connection, params: OneSchedule) -> Any:
    """Fire a schedule now, besides its own times. A conflict while its last run is unfinished."""
    firing = (await _ask(connection, scheduler.FireNow(params.schedule_id))).last
    assert firing
    if firing.submission_id is None:
        raise Failed(f"The run has not started yet, and will be tried again. {firing.error}")
    return {"session_id": firing.session_id, "submission_id": firing.submission_id}


async def _ask(connection: Connection, message: object) -> Schedule:
    schedule: Schedule = await ask(connection.gateway.parts[Background].scheduler, message)
    return schedule
