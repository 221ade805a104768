"""What belongs to the whole profile and its gateway."""

import asyncio
import base64
import os
from typing import Any

import pykka

from anyy import __version__
from anyy.actors.requests import Id, Parameters
from anyy.actors.runtime import spawn
from anyy.conversation import limits
from anyy.conversation.errors import TooLarge
from anyy.gateway.connection import Connection
from anyy.gateway.methods import Gateway, method
from anyy.profile import roles
from anyy.store import sessions


class GetObject(Parameters, frozen=True):
    hash: Id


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
    return spawn(_encoded(connection.gateway, params.hash))


async def _encoded(gateway: Gateway, content_hash: str) -> Any:
    async with gateway.object_reads:
        data = await asyncio.to_thread(gateway.services.store.objects.get, content_hash)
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
