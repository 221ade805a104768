"""History and its branches."""

from typing import Any

from anyy.actors import requests
from anyy.gateway.connection import Connection
from anyy.gateway.features.upkeep import Upkeep
from anyy.gateway.methods import forward, method

MOVED = "{session, editor_text, editor_attachments}"

forward(
    "session.history",
    requests.History,
    "{entries, next_cursor}",
    "The branch's newest page, oldest entry first. The cursor leads to older pages.",
)
forward(
    "session.tree",
    requests.Tree,
    "{entries, head_id, next_cursor}",
    "Like `session.history`, for the entries of all branches.",
)
forward("session.label", requests.Label, "{}", "Label an entry in this session; null removes it.")
forward(
    "session.navigate",
    requests.Navigate,
    MOVED,
    "Move the head to an entry, or to just before a user message. Needs an idle session.",
)
forward(
    "session.compact",
    requests.Compact,
    "Session",
    "Summarise older history for the model. Needs an idle session; answers once applied.",
)
forward(
    "session.fork",
    requests.Fork,
    MOVED,
    "Make a new session from one path, then stop the work that the source was doing.",
)


@method("session.delete", "{}")
async def delete(connection: Connection, params: requests.Delete) -> Any:
    """Remove a session with no unfinished work, and all that no fork shares."""
    await connection.gateway.engine.ask(params)
    await connection.gateway.parts[Upkeep].erase_deleted()
    return {}
