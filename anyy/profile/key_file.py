"""`.env`, where a profile keeps its keys."""

import io
import re
from functools import lru_cache

from dotenv.parser import parse_stream

from anyy.conversation.errors import Invalid
from anyy.profile import files
from anyy.profile.paths import ProfilePaths

KEY_SUFFIXES = ("_API_KEY", "_BOT_TOKEN")  # of the variables that hold keys outside the file too
SHORTEST_KEY = 8  # a shorter value, such as `1` or `ollama`, would match ordinary text
PASTED = re.compile("^[“‘]|[\u200b-\u200d]")  # what a word processor or a web page adds


@lru_cache(maxsize=2)
def parse(text: str) -> tuple[dict[str, str], int | None]:
    """The keys, and the number of the first line that is not one."""
    keys, bad_lines = {}, []
    for binding in parse_stream(io.StringIO(text)):
        if (
            binding.error
            or (binding.key and binding.value is None)
            or PASTED.search(binding.value or "")
        ):
            blank_lines = _blank_start(binding.original.string).count("\n")
            bad_lines.append(binding.original.line + blank_lines)
        elif binding.key and binding.value:
            keys[binding.key] = binding.value.strip()
    return keys, min(bad_lines, default=None)


def save(paths: ProfilePaths, keys: dict[str, str]) -> None:
    """Other lines stay as they are. `dotenv.set_key` would write the file without syncing it."""
    text = files.read_text(paths.keys)
    for name, key in keys.items():
        text = _with_line(text, name, f"{name}='{_escaped(key)}'\n")
    readable, bad_line = parse(text)
    if bad_line and keys.keys() - readable.keys():  # an open quote swallows the lines after it
        raise Invalid(f"{advice(paths, bad_line)} Then try again.")
    files.write_durably(paths.keys.resolve(), text.encode())


def advice(paths: ProfilePaths, bad_line: int) -> str:
    """The line is never quoted, since it may hold a key."""
    return f"{paths.keys}, line {bad_line}: write NAME=VALUE, with plain quotes or none."


def _with_line(text: str, name: str, line: str) -> str:
    parts = [(part.key, part.original.string) for part in parse_stream(io.StringIO(text))]
    if name not in dict(parts):
        return text + "\n" * (bool(text) and not text.endswith("\n")) + line
    return "".join(_blank_start(old) + line if key == name else old for key, old in parts)


def _blank_start(source: str) -> str:
    return source.removesuffix(source.lstrip())


def _escaped(key: str) -> str:
    return key.replace("\\", "\\\\").replace("'", "\\'")
