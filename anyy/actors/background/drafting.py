"""From what was asked for to a checked schedule."""

import time
from typing import Annotated

from msgspec import Meta

from anyy.actors.engine import Engine
from anyy.actors.requests import Line, Paragraphs, Parameters, ToolNames
from anyy.conversation import timing
from anyy.conversation.conversation import title_from
from anyy.conversation.entries import Effort
from anyy.conversation.errors import Invalid
from anyy.conversation.questions import Grant
from anyy.conversation.queues import Input
from anyy.conversation.schedules import Schedule
from anyy.conversation.state import ToolChoice
from anyy.store import chats

GRANT_CHARACTERS = 4_096

Interval = Annotated[float, Meta(ge=1, le=3_660 * timing.DAY_S)]


class Wish(Parameters, frozen=True):
    prompt: Paragraphs
    cron: Line | None = None
    timezone: Line | None = None
    every_s: Interval | None = None
    at: Line | None = None
    title: Line | None = None
    cwd: Line | None = None
    role: Line | None = None
    model: Line | None = None
    effort: Effort | None = None
    tools: ToolNames | None = None
    grants: Annotated[tuple[Grant, ...], Meta(max_length=1_000)] = ()
    resident: bool = False
    chat: Line | None = None


def draft(engine: Engine, wish: Wish) -> Schedule:
    if not wish.prompt.strip():
        raise Invalid("The prompt is empty. Write what the schedule should do.")
    subjects = (grant.subject for grant in wish.grants)
    if any(not subject.strip() or len(subject) > GRANT_CHARACTERS for subject in subjects):
        raise Invalid(
            f"A grant is empty, or over {GRANT_CHARACTERS:,} characters. "
            "Name its command, host, folder or tool."
        )
    sample = engine.draft_session(role=wish.role, model=wish.model, cwd=wish.cwd, tools=wish.tools)
    return Schedule(
        sample.id,
        wish.prompt,
        _timing(wish, sample.created_at),
        title_from(Input("", (wish.title or "").strip() or wish.prompt)),
        sample.role,
        sample.cwd,
        wish.model or None,
        wish.effort,
        ToolChoice(wish.tools),
        wish.grants,
        wish.resident,
        engine.services.store.peek(chats.resolve, wish.chat).id if wish.chat else None,
    ).planned(sample.created_at)


def _timing(wish: Wish, now: float) -> timing.Timing:
    match wish.cron, wish.every_s, wish.at:
        case str(expression), None, None:
            return timing.cron(expression, wish.timezone or _machine_timezone(), now)
        case None, seconds, None if seconds:
            return timing.Every(seconds)
        case None, None, str(at):
            zone = timing.zone(wish.timezone) if wish.timezone else None
            return timing.once(at, zone, now)
    raise Invalid("Say when it runs with exactly one of `cron`, `every_s` and `at`.")


def _machine_timezone() -> str:
    import tzlocal

    try:
        name = tzlocal.get_localzone_name()
    except KeyError:  # its sources disagree
        name = None
    if not name and (time.timezone or time.daylight):
        raise Invalid("This machine's time zone has no name. Give one, such as Europe/Berlin.")
    return name or "UTC"
