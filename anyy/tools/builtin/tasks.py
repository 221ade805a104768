import time
from typing import Annotated, Literal

from anyy.conversation.errors import Invalid
from anyy.conversation.tasks import Task
from anyy.store import tasks as stored
from anyy.tools.context import ToolContext
from anyy.tools.tool import tool

LISTED = 200


@tool(asks_first=False)
async def tasks(
    context: ToolContext,
    action: Literal["list", "list_done", "add", "update", "done", "reopen"] = "list",
    text: str = "",
    due: Annotated[str, "ISO date or date and time, or none"] = "",
    task_id: int | None = None,
) -> str:
    """The user's own to-do list, kept across sessions. A due date sends no reminder."""
    store, now = context.store, time.time()
    if action in ("list", "list_done"):
        found, total = await store.read(stored.page, done=action != "list", skip=0, limit=LISTED)
        more = [f"…and {total - LISTED:,} more."] if total > LISTED else []
        return "\n".join([_line(task, now) for task in found] + more) or "There are none."
    if action == "add":
        return _line(await store.write(stored.add, text, due, now), now)
    if task_id is None or task_id.bit_length() > 53:
        raise Invalid("Give the `task_id`. The action `list` shows the numbers.")
    done = {"done": True, "reopen": False}.get(action)
    return _line(
        await store.write(stored.update, task_id, text or None, due or None, done, now), now
    )


def _line(task: Task, now: float) -> str:
    due = f" ({'overdue' if task.is_overdue(now) else 'due'} {task.due})" if task.due else ""
    return f"{task.task_id}. [{'x' if task.done_at else ' '}] {task.text}{due}"
