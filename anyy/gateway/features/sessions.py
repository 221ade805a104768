"""Creating, finding and following sessions."""

import asyncio
import base64
import os
from typing import Any

import pykka

from anyy import __version__
from anyy.actors import requests
from anyy.actors.requests import DEFAULT_PAGE, Id, Line, PageSize, Parameters, SessionRequest
from anyy.conversation import limits, present
from anyy.conversation.entries import Effort
from anyy.conversation.errors import Conflict, TooLarge
from anyy.conversation.state import SessionKind
from anyy.gateway.connection import Connection, Subscription
from anyy.gateway.methods import forward, method
from anyy.profile import roles
from anyy.store import sessions


class Create(Parameters, frozen=True):
    role: Line | None = None
    model: Line | None = None
    effort: Effort | None = None
    title: Line | None = None
    cwd: Line | None = None
    tools: tuple[Line, ...] | None = None


class ListSessions(Parameters, frozen=True):
    kind: SessionKind | None = None
    cursor: Id | None = None
    limit: PageSize = DEFAULT_PAGE


class Resolve(Parameters, frozen=True):
    prefix: Id


class GetObject(Parameters, frozen=True):
    hash: Id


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


@method("profile.subscribe", "{unread: [session_id]}")
async def watch_profile(connection: Connection, params: Parameters) -> Any:
    """Receive a `profile.event` whenever any session's state changes or a session is deleted."""
    services = connection.gateway.services
    services.feeds.watchers.add(connection)
    return {"unread": services.store.peek(sessions.unread)}


@method("role.list", "{roles: [name]}")
async def list_roles(connection: Connection, params: Parameters) -> Any:
    """The built-in roles and the profile's."""
    return {
        "roles": await asyncio.to_thread(roles.names, connection.gateway.services.profile.paths)
    }


@method("object.get", "{data}")
async def get_object(connection: Connection, params: GetObject) -> Any:
    """An attachment's content, in base64."""
    data = await asyncio.to_thread(connection.gateway.services.store.objects.get, params.hash)
    if len(data) > limits.ATTACHMENT_BYTES:
        raise TooLarge("That object is larger than an attachment. Read it from `objects/`.")
    return {"data": base64.b64encode(data).decode()}


@method("gateway.status", "{version, pid, profile, workspace, model, notices, actors, problems}")
async def status(connection: Connection, params: Parameters) -> Any:
    """The gateway, the folder and model of new sessions, and any settings that cannot be read."""
    profile = connection.gateway.services.profile
    model = profile.current_settings().model
    return {
        "version": __version__,
        "pid": os.getpid(),
        "profile": profile.paths.name,
        "workspace": str(profile.paths.workspace),
        "model": model,
        "notices": connection.gateway.services.models.notices(model),
        "actors": len(pykka.ActorRegistry.get_all()),
        "problems": list(profile.problems.values()),
    }
