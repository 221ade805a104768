from typing import Annotated

from anyy.conversation.errors import NotFound
from anyy.profile import files, skills
from anyy.tools import permissions, places
from anyy.tools.context import ToolContext
from anyy.tools.tool import tool


@tool(asks_first=False, together=True, resumable=True, is_offered=skills.has_any)
def skill(
    context: ToolContext,
    name: str,
    file: Annotated[str, "One of its files, to read instead of its instructions."] = "",
) -> str:
    """Read one of the skills listed under "Skills"."""
    found = skills.scan(context.profile.paths).get(name)
    if not file:
        return found.instructions()
    place, vault = places.locate(file, str(found.folder)), places.Vault(context.profile.paths)
    if not (place.real.is_relative_to(found.folder.resolve()) and place.real.is_file()):
        raise NotFound(f"The skill {found.name} has no file {file[:200]!r} in its folder.")
    vault.refuse_sealed(place.real)
    if place.matches(places.SECRET):
        permissions.permit_read(context, vault, place)
    return files.read_text(place.real)
