"""Memory across sessions: two plain files that people edit too."""

from anyy.conversation.prompt import Sections
from anyy.profile import files
from anyy.profile.paths import ProfilePaths

TITLES = {"USER.md": "About the user", "MEMORY.md": "Your notes"}


def sections(paths: ProfilePaths) -> Sections:
    return {title: files.read_text(f"{paths.memory}/{name}") for name, title in TITLES.items()}
