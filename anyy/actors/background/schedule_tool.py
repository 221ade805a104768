"""The `schedule` tool."""

from typing import Annotated, Any, Literal

import pykka
from msgspec.structs import replace

from anyy.actors.background.drafting import Interval, Wish, draft
from anyy.actors.background.scheduler import Add, Delete, Scheduler
from anyy.actors.engine import Engine
from anyy.actors.requests import Line, Paragraphs
from anyy.actors.runtime import ask
from anyy.conversation.errors import Invalid
from anyy.conversation.questions import Question
from anyy.conversation.schedules import Schedule
from anyy.conversation.timing import Cron, local_time
from anyy.store import chats, schedules
from anyy.tools.context import ToolContext
from anyy.tools.tool import Tool, tool


def schedule_tool(engine: Engine, scheduler: pykka.ActorRef[Scheduler]) -> Tool:
    @tool(asks_first=False)
    async def schedule(
        context: ToolContext,
        action: Literal["create", "list", "delete"] = "create",
        prompt: Annotated[Paragraphs, "What to do then, with all that is needed to do it"] = "",
        cron: Line = "",
        every_s: Interval | None = None,
        at: Annotated[Line, "ISO 8601"] = "",
        timezone: Line = "",
        resident: Annotated[bool, "Keep context between runs, and report only news"] = False,
        schedule_id: Line = "",
    ) -> str:
        """Run a prompt later in a new session, such as a reminder. Give cron, every_s or at."""
        if action == "list":
            views, has_more = await context.store.read(schedules.page)
            lines = [*map(_line, views), *(["…and more."] if has_more else [])]
            return "\n".join(lines) or "There are no schedules."
        if action == "delete":
            if not schedule_id:
                raise Invalid("Give the `schedule_id` to delete. The action `list` shows them.")
            old = context.store.peek(schedules.load, schedule_id)
            _confirm(context, "Delete this schedule?", old)
            await ask(scheduler, Delete(old.id))
            return f"Deleted schedule {old.id}."
        wish = Wish(prompt, cron or None, timezone, every_s, at or None, resident=resident)
        new = _like_its_maker(engine, wish, context)
        _confirm(context, "Create this schedule?", new)
        await ask(scheduler, Add(new))
        return f"Created {_line(context.store.peek(schedules.view, new))}"

    return schedule


def _like_its_maker(engine: Engine, wish: Wish, context: ToolContext) -> Schedule:
    """It gets the maker's tools and chat, but not grants that were given for one session."""
    scene = context.scene
    chat, setting = context.store.peek(chats.reached_by, scene.session_id), scene.setting
    wish = replace(wish, cwd=scene.cwd, model=setting.model, effort=setting.effort, chat=chat)
    return replace(draft(engine, wish), role=scene.role, tools=replace(scene.tools, loaded=()))


def _confirm(context: ToolContext, title: str, schedule: Schedule) -> None:
    """It offers no lasting grant, or one schedule could go on to make others unasked."""
    if context.profile.settings.tools.approval != "allow":
        timing = schedule.timing
        when = f"{timing.in_words()}: {timing}" if isinstance(timing, Cron) else str(timing)
        resident = ", in one standing session" if schedule.resident else ""
        detail = f"When: {when}{resident}\nIn: {schedule.cwd}\n\n{schedule.prompt}"
        context.require_approval(Question("approval", title, detail))


def _line(view: dict[str, Any]) -> str:
    parts = [view["when"]]
    if view["paused"]:
        parts.append("paused")
    if view["next_at"] is not None and (coming := local_time(view["next_at"])) not in view["when"]:
        parts.append(f"next {coming}")
    if view["last"]:
        parts.append(f"last run {view['last']['outcome']}")
    return f"{view['schedule_id']} ({'; '.join(parts)}): {view['title']}"
