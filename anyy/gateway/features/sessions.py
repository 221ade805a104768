"""Creating, finding and following sessions."""

import asyncio
from typing import Any

from anyy.actors import requests
from anyy.actors.requests import DEFAULT_PAGE, Id, Line, PageSize, Parameters, SessionRequest
from anyy.conversation import present
from anyy.conversation.entries import Effort
from anyy.conversation.errors import Conflict
from anyy.conversation.state import SessionKind
from anyy.gateway.connection import Connection, Subscription
from anyy.gateway.methods import forward, method
from anyy.store import sessions


class Create(Parameters, frozen=True):
    role: Line | None = None
    model: Line | None = None
    effort: Effort | None = None
    title: Line | None = None
    cwd: Line | None = None
    tools: requests.ToolNames | None = None


class ListSessions(Parameters, frozen=True):
    kind: SessionKind | None = None
    cursor: Id | None = None
    limit: PageSize = DEFAULT_PAGE


class Resolve(Parameters, frozen=True):
    prefix: Id


@method("session.create", "Session")
async def create(connection: Connection, params: Create) -> Any:
    """Start a chat. What is not given comes from the profile."""
    engine = connection.gateway.engine
    return engine.open(
        engine.draft_session(
            role=params.role,
            model=params.model,
            effort=params.effort,
            title=params.title,
            cwd=params.cwd,
            tools=params.tools,
        )
    )


forward("session.get", requests.Get, "Session", "The session as it stands.")


@method("session.list", "{sessions, next_cursor}")
async def list_sessions(connection: Connection, params: ListSessions) -> Any:
    """A page of sessions, latest activity first. Waiting inputs are cut to 200 characters."""
    services = connection.gateway.services
    limit = requests.page_size(params.limit)
    found, cursor = await services.store.read(sessions.page, params.kind, params.cursor, limit)
    return {
        "sessions": [present.listed(services.view(*each)) for each in found],
        "next_cursor": cursor,
    }


@method("session.resolve", "{session_id}")
async def resolve(connection: Connection, params: Resolve) -> Any:
    """The one session whose id starts with `prefix`."""
    return {"session_id": connection.gateway.services.store.peek(sessions.resolve, params.prefix)}


@method("session.subscribe", "Snapshot")
async def subscribe(connection: Connection, params: SessionRequest) -> Any:
    """The session and its newest entries, then `session.event`s with no gap or repeat."""
    connection.unsubscribe(params.session_id)
    subscription = Subscription(connection)
    snapshot = await connection.gateway.engine.ask(
        requests.Subscribe(params.session_id, subscription)
    )
    connection.subscriptions[params.session_id] = subscription
    asyncio.get_running_loop().call_soon(subscription.release)
    return snapshot


@method("session.unsubscribe", "{}")
async def unsubscribe(connection: Connection, params: SessionRequest) -> Any:
    """End this connection's events for the session."""
    connection.unsubscribe(params.session_id)
    return {}


forward("session.rename", requests.Rename, "Session", "Set the title.")
forward("session.read", requests.MarkRead, "Session", "Clear the session's `unread` mark.")
forward(
    "session.goal",
    requests.ManageGoal,
    "{goal: {text, state} or null}",
    "Keep a goal with the session. It starts, stops and schedules nothing.",
)
forward(
    "session.model.set",
    requests.SetModel,
    "Session",
    "Applies from the next model call, retries included. A null `effort` unsets it.",
)
forward(
    "session.reload",
    requests.Reload,
    "Session",
    "Read settings, role, memory, `AGENTS.md`, skills and tools again. Needs an idle session.",
)


@method("session.tools.configure", "Session")
async def configure_tools(connection: Connection, params: requests.ConfigureTools) -> Any:
    """Choose this session's tools; null follows the profile. It must be idle, with no queue."""
    if params.session_id in connection.gateway.admitting:
        raise Conflict(
            "Cannot change the tools while an input is being accepted. Try again after it."
        )
    return connection.gateway.engine.ask(params)
