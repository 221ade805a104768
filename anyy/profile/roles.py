"""Roles: who the agent is."""

from pathlib import Path

from anyy.conversation.errors import Invalid, NotFound
from anyy.profile import files, spelling
from anyy.profile.paths import ProfilePaths

BUILT_IN = {
    "default": "You are anyy, a helpful personal assistant. Be direct, accurate and concise.",
    "scribe": (
        "You are anyy's scribe, a writing partner. Help to plan, draft and edit. Keep the "
        "writer's voice, prefer plain words, and cut what does no work."
    ),
}


def names(paths: ProfilePaths) -> list[str]:
    written = {
        file.parent.name for file in paths.roles.glob("*/*") if file.name.casefold() == "soul.md"
    }
    replaced = {name.casefold() for name in written}
    return sorted(written | (BUILT_IN.keys() - replaced), key=str.casefold)


def soul(paths: ProfilePaths, name: str) -> str:
    if name.isprintable() and "/" not in name and name.strip(".") and len(name) <= 64:
        file = spelling.find(spelling.find(paths.roles, name), "SOUL.md")
        if text := files.read_text(file).strip() or BUILT_IN.get(name.casefold()):
            return text
        if Path(file).parent.is_dir():
            raise Invalid(f"Role {name!r} has no instructions. Write them in {file}.")
    raise NotFound(f"There is no role {name[:80]!r}. The roles are: {', '.join(names(paths))}.")
