"""The user's to-do list."""

from typing import Annotated, Any

from msgspec import Meta

from anyy.actors.requests import DEFAULT_PAGE, Line, PageSize, Parameters, page_size
from anyy.conversation.tasks import Task
from anyy.gateway.connection import Connection
from anyy.gateway.methods import method
from anyy.store import tasks

TASK = "{task_id, text, due, overdue, created_at, done_at}"

Number = Annotated[int, Meta(ge=0, le=2**53)]


class Add(Parameters, frozen=True):
    text: str
    due: Line | None = None


class ListTasks(Parameters, frozen=True):
    done: bool = False
    cursor: Number | None = None
    limit: PageSize = DEFAULT_PAGE


class OneTask(Parameters, frozen=True):
    task_id: Number


class Update(OneTask, frozen=True):
    text: str | None = None
    due: Line | None = None
    done: bool | None = None


@method("task.add", TASK)
async def add(connection: Connection, params: Add) -> Any:
    """Add a task. `due` is an ISO date, with or without a time, today, tomorrow or a weekday."""
    services = connection.gateway.services
    now = services.ids.now()
    return _view(await services.store.write(tasks.add, params.text, params.due, now), now)


@method("task.list", "{tasks, next_cursor}")
async def list_tasks(connection: Connection, params: ListTasks) -> Any:
    """Open tasks by due date; with `done`, the finished ones from the latest."""
    services, skip = connection.gateway.services, params.cursor or 0
    limit, now = page_size(params.limit), services.ids.now()
    found, total = await services.store.read(tasks.page, done=params.done, skip=skip, limit=limit)
    cursor = skip + limit if skip + limit < total else None
    return {"tasks": [_view(task, now) for task in found], "next_cursor": cursor}


@method("task.update", TASK)
async def update(connection: Connection, params: Update) -> Any:
    """Change, finish or reopen a task. What is not given stays; a `due` of "none" removes it."""
    services = connection.gateway.services
    now = services.ids.now()
    changes = params.text, params.due, params.done
    return _view(await services.store.write(tasks.update, params.task_id, *changes, now), now)


@method("task.delete", "{}")
async def delete(connection: Connection, params: OneTask) -> Any:
    """Remove a task for good."""
    await connection.gateway.services.store.write(tasks.delete, params.task_id)
    return {}


def _view(task: Task, now: float) -> dict[str, Any]:
    return task._asdict() | {"overdue": task.is_overdue(now)}
