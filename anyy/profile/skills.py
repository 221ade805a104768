"""Skills in the Agent Skills format: `skills/NAME/SKILL.md`, with YAML front matter."""

import json
import os
import re
import time
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from anyy.conversation.errors import Invalid, NotFound, TooLarge
from anyy.conversation.limits import INPUT_CHARACTERS
from anyy.conversation.prompt import Sections
from anyy.conversation.validation import suggestion
from anyy.profile import files, spelling
from anyy.profile.paths import SAFE_NAME, ProfilePaths
from anyy.profile.profile import Profile

MAX_SKILLS = 1_000
DESCRIPTION_CHARACTERS = 1_024
FILES_LISTED = 100
RESCAN_AFTER_S = 1.0
INTRODUCTION = (
    "When a task matches one of these, first read it with the `skill` tool. "
    "If you lack that tool, ask the user to send /NAME."
)

FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
PLAIN_FIELD = re.compile(r"^([\w-]+):[ \t]+([^\s\"'|>].*)$", re.MULTILINE)


class Skill(NamedTuple):
    name: str
    description: str
    body: str
    folder: Path
    is_advertised: bool  # False if only the user may call on it

    def instructions(self, arguments: str = "") -> str:
        """The body, and where to find what it refers to. Reads the folder."""
        if len(arguments) * self.body.count("$ARGUMENTS") > INPUT_CHARACTERS:
            raise TooLarge(
                f"With these arguments the skill is over {INPUT_CHARACTERS:,} characters. "
                "Shorten them."
            )
        body = self.body.replace("$ARGUMENTS", arguments) if arguments else self.body
        if others := self._other_files():
            body += f"\n\nIts folder is {self.folder}, which also holds: {', '.join(others)}"
        return f'<skill name="{self.name}">\n{body}\n</skill>'

    def _other_files(self) -> list[str]:
        found: list[str] = []
        for folder, subfolders, names in os.walk(self.folder):
            subfolders[:] = sorted(name for name in subfolders if not _is_hidden(name))
            inside = Path(folder).relative_to(self.folder)
            found += (
                str(inside / name)
                for name in sorted(names)
                if not _is_hidden(name) and name.lower() != "skill.md"
            )
            if len(found) > FILES_LISTED:
                return [*found[:FILES_LISTED], "…"]
        return found


class Shelf(NamedTuple):
    skills: dict[str, Skill]  # by name in lower case
    problems: list[str]

    def get(self, name: str) -> Skill:
        if skill := self.skills.get(name.lower()):
            return skill
        hint = suggestion(name, self.skills) if self.skills else "This profile has none."
        raise NotFound(" ".join([f"There is no skill {name[:80]!r}.", hint, *self.problems]))


def has_any(profile: Profile) -> bool:
    return any(_folders(profile.paths))


def scan(paths: ProfilePaths) -> Shelf:
    shelf = Shelf({}, [])
    folders = sorted(_folders(paths))
    if left_out := folders[MAX_SKILLS:]:
        shelf.problems.append(
            f"A profile takes {MAX_SKILLS:,} skills, so those from {left_out[0].name} on are not "
            "loaded. Move some away."
        )
    for folder in folders[:MAX_SKILLS]:
        try:
            skill = _read(folder)
            if (first := shelf.skills.setdefault(skill.name.lower(), skill)) is not skill:
                raise Invalid(f"{first.folder} has the same `name`. Change one of them.")
        except Invalid as error:
            shelf.problems.append(f"The skill {folder.name} is not loaded: {error}")
    return shelf


class Catalogue:
    """The skills' section of the system prompt. Asking again at once costs one `stat`."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._version: int | None = None
        self._scanned_at = 0.0
        self._sections: Sections = {}

    def sections(self, _cwd: str) -> Sections:
        try:
            version = os.stat(self._profile.paths.skills).st_ctime_ns
        except OSError:
            version = None
        # An edit inside a skill's folder leaves the version as it is.
        is_old = version is not None and time.monotonic() - self._scanned_at > RESCAN_AFTER_S
        if version != self._version or is_old:
            self._version = version
            self.refresh()
        return self._sections

    def refresh(self) -> None:
        shelf = scan(self._profile.paths)
        self._scanned_at = time.monotonic()
        lines = [
            f"- {skill.name}: {skill.description}"
            for skill in shelf.skills.values()
            if skill.is_advertised
        ]
        self._sections = {"Skills": "\n".join([INTRODUCTION, *lines])} if lines else {}
        if shelf.problems:
            self._profile.problems["skills"] = " ".join(shelf.problems)
        else:
            self._profile.problems.pop("skills", None)


def _folders(paths: ProfilePaths) -> Iterator[Path]:
    return (folder for folder in paths.skills.glob("*/") if not _is_hidden(folder.name))


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__")) or name == "node_modules"


def _read(folder: Path) -> Skill:
    path = Path(spelling.find(folder, "SKILL.md"))
    if not (text := files.read_text(path)):
        raise Invalid(f"{path} is missing or empty. Write it, or move the folder away.")
    return _parse(text, path)


@lru_cache(maxsize=2 * MAX_SKILLS)
def _parse(text: str, path: Path) -> Skill:
    if not (front := FRONT_MATTER.match(text)):
        raise Invalid(f"{path} must start with `name:` and `description:` between two `---` lines.")
    fields = _fields(front[1], path)
    if not (description := " ".join(fields.get("description", "").split())):
        raise Invalid(f"{path} has no `description:`. Add one that says when to use the skill.")
    names = filter(SAFE_NAME.fullmatch, (fields.get("name", ""), path.parent.name))
    if not (name := next(names, None)):
        raise Invalid(f"{path} needs a `name:` of up to 64 letters, digits and dashes.")
    return Skill(
        name,
        description[:DESCRIPTION_CHARACTERS],
        text[front.end() :].strip(),
        path.parent,
        is_advertised=fields.get("disable-model-invocation", "").lower() != "true",
    )


def _fields(front_matter: str, path: Path) -> dict[str, str]:
    import yaml

    def load(text: str) -> Any:
        return yaml.load(text, yaml.BaseLoader)  # builds only strings, lists and dicts

    try:
        try:
            fields = load(front_matter)
        except yaml.YAMLError:
            # Many published skills have a bare colon in their description.
            fields = load(PLAIN_FIELD.sub(_quoted, front_matter))
    except (yaml.YAMLError, RecursionError) as error:
        cause = getattr(error, "problem", None) or "it cannot be read"
        raise Invalid(f"The front matter of {path} is not YAML: {cause}. Correct it.") from None
    pairs = fields.items() if isinstance(fields, dict) else ()
    return {
        key.lower(): value.encode(errors="replace").decode().strip()
        for key, value in pairs
        if isinstance(value, str)
    }


def _quoted(field: re.Match[str]) -> str:
    return f"{field[1]}: {json.dumps(field[2], ensure_ascii=False)}"
