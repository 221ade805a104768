"""A profile's settings, keys and prompt resources, as they are on disk now."""

import os
from collections.abc import Callable

from anyy.conversation.errors import Invalid
from anyy.conversation.prompt import Sections
from anyy.profile import files, key_file, memory, settings, spelling
from anyy.profile.paths import ProfilePaths
from anyy.profile.settings import Settings

SectionSource = Callable[[str], Sections]  # takes the working folder


class Profile:
    def __init__(self, paths: ProfilePaths) -> None:
        self.paths = paths
        self.problems: dict[str, str] = {}  # by resource; its last good version is in use
        self.section_sources: dict[str, SectionSource] = {
            "memory": lambda _cwd: memory.sections(paths),
            "project": _project_sections,
        }
        self._keys: dict[str, str] = {}
        self.settings = self.read_settings()

    def read_settings(self) -> Settings:
        """Raises if the file is broken."""
        self.settings = settings.parse(files.read_text(self.paths.config), self.paths.config)
        self.problems.pop("settings", None)
        return self.settings

    def current_settings(self) -> Settings:
        try:
            return self.read_settings()
        except Invalid as error:
            self.problems["settings"] = f"{error} The last good settings stay in use."
            return self.settings

    def keys(self) -> dict[str, str]:
        """The variables in `.env`. They never enter this process's environment."""
        try:
            keys, bad_line = key_file.parse(files.read_text(self.paths.keys))
            self._keys = self._keys | keys if bad_line else keys
            if bad_line:
                advice = key_file.advice(self.paths, bad_line)
                raise Invalid(f"{advice} The other keys stay in use.")
            self.problems.pop("keys", None)
        except Invalid as error:
            self.problems["keys"] = str(error)
        return self._keys

    def key(self, variable: str) -> str | None:
        keys = self.keys()
        spelt_otherwise = (
            value for name, value in keys.items() if name.upper() == variable.upper()
        )
        saved = keys.get(variable) or next(spelt_otherwise, None)
        return saved or os.environ.get(variable, "").strip() or None

    def sections(self, cwd: str, on_error: Callable[[str], None] | None = None) -> Sections:
        """What joins the system prompt. With `on_error`, a broken source is left out."""
        found: Sections = {}
        for source in self.section_sources.values():
            try:
                found |= source(cwd)
            except Invalid as error:
                if on_error is None:
                    raise
                on_error(str(error))
        return {title: stripped for title, text in found.items() if (stripped := text.strip())}


def _project_sections(cwd: str) -> Sections:
    path = spelling.find(cwd, "AGENTS.md")
    # A cloned project could otherwise send the model any file, such as a key.
    if os.path.islink(path) and not os.path.realpath(path).lower().endswith(".md"):
        raise Invalid(f"{path} links to a file that is not Markdown, so it is not read.")
    return {"Project instructions (AGENTS.md)": files.read_text(path)}
