from typing import Annotated

from anyy.conversation.entries import Attachment
from anyy.conversation.errors import Conflict, NotFound
from anyy.store import sessions, tree
from anyy.store.database import Db
from anyy.tools import permissions, places
from anyy.tools.context import ToolContext
from anyy.tools.tool import tool

NAMES_LISTED = 20


@tool(asks_first=False)
async def save_attachment(
    context: ToolContext, path: str, name: Annotated[str, "By default the latest"] = ""
) -> str:
    """Save a file that the user attached, to keep it or to work on it with other tools."""
    file = await context.store.read(_find, context.scene.session_id, name)
    await context.in_thread(lambda: _save(context, file, path))
    return f"Saved {file.name} as {path}."


def _find(db: Db, session_id: str, name: str) -> Attachment:
    others = []
    for entry in tree.ancestors(db, sessions.load(db, session_id).head_id):
        for file in reversed(entry.attachments if entry.kind == "user" else ()):
            if name in ("", file.name):
                return file
            others.append(file.name)
    known = ", ".join(others[:NAMES_LISTED]) or "none"
    raise NotFound(f"There is no such attachment. This conversation has: {known}.")


def _save(context: ToolContext, file: Attachment, path: str) -> None:
    place, vault = places.locate(path, context.scene.cwd), places.Vault(context.profile.paths)
    detail = f"A copy of {file.name}, {file.size:,} bytes"
    permissions.permit_write(context, vault, place, "Create", detail)
    if place.real.exists():
        raise Conflict(f"{place} exists. Give the path of a new file.")
    with places.explaining("write", place.real):
        places.create(place.real, context.store.objects.get(file.hash))
