from typing import Annotated

from anyy.conversation.errors import NotFound
from anyy.profile import files, skills
from anyy.tools.context import ToolContext
from anyy.tools.tool import tool


@tool(asks_first=False, together=True, resumable=True)
def skill(
    context: ToolContext,
    name: str,
    file: Annotated[str, "One of its files, to read instead of its instructions."] = "",
) -> str:
    """Read one of the skills listed under "Skills", if there are any."""
    found = skills.scan(context.profile.paths).get(name)
    if not file:
        return found.instructions()
    path = (found.folder / file).resolve()
    if not (path.is_relative_to(found.folder.resolve()) and path.is_file()):
        raise NotFound(f"The skill {found.name} has no file {file[:200]!r} in its folder.")
    return files.read_text(path)
