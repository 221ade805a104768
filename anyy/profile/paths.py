"""Where a profile keeps things. Every command imports this, so it stays light."""

import os
import re
from pathlib import Path

from anyy.conversation.errors import Failed, Invalid

SAFE_NAME = re.compile(r"\w[\w.-]{0,63}")


class ProfilePaths:
    def __init__(self, name: str | None = None, home: Path | None = None) -> None:
        self.name = name if name is not None else os.environ.get("ANYY_PROFILE") or "default"
        if not SAFE_NAME.fullmatch(self.name) or ".." in self.name:
            raise Invalid(
                f"{self.name!r} cannot name a profile. Use up to 64 letters, digits, "
                "dashes and single dots."
            )
        self.home = (home or Path(os.environ.get("ANYY_HOME") or "~/.anyy")).expanduser().absolute()
        self.root = self.home / "profiles" / self.name
        self.workspace = self.home / "workspaces" / self.name
        self.config = self.root / "config.toml"
        self.keys = self.root / ".env"
        self.database = self.root / "state.db"
        self.objects = self.root / "objects"
        self.memory = self.root / "memory"
        self.roles = self.root / "roles"
        self.skills = self.root / "skills"
        self.address = self.root / "gateway.json"
        self.lock = self.root / "gateway.lock"
        self.port = self.root / "gateway.port"
        self.logs = self.root / "logs"
        self.log = self.logs / "gateway.log"

    def create(self) -> None:
        try:
            for folder in (self.home, self.root, self.logs, self.workspace):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.root.chmod(0o700)  # the user may have made it, to write settings first
        except OSError as error:
            raise Failed(
                f"Cannot create {error.filename}: {error.strerror}. "
                "Set ANYY_HOME to a folder that you can write."
            ) from error

    def command(self, words: str) -> str:
        """A command line for this profile, to show in a message."""
        return f"anyy {words}" if self.name == "default" else f"anyy --profile {self.name} {words}"
