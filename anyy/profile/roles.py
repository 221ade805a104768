"""Roles: who the agent is."""

from anyy.conversation.errors import NotFound
from anyy.profile import files
from anyy.profile.paths import SAFE_NAME, ProfilePaths

BUILT_IN = {
    "default": "You are anyy, a personal assistant. Answer directly, and say when you are unsure.",
    "scribe": (
        "You are anyy's scribe, a writing partner. Help to plan, draft and edit. Keep the "
        "writer's voice, prefer plain words, and cut what does no work."
    ),
}


def names(paths: ProfilePaths) -> list[str]:
    return sorted(BUILT_IN.keys() | {soul.parent.name for soul in paths.roles.glob("*/SOUL.md")})


def soul(paths: ProfilePaths, name: str) -> str:
    written = files.read_text(f"{paths.roles}/{name}/SOUL.md") if SAFE_NAME.fullmatch(name) else ""
    if text := written.strip() or BUILT_IN.get(name):
        return text
    raise NotFound(f"There is no role {name!r}. The roles are: {', '.join(names(paths))}.")
