"""`.env`, where a profile keeps its keys."""

import io
import re
from functools import lru_cache

from dotenv.parser import parse_stream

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
            source = binding.original.string
            blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
            bad_lines.append(binding.original.line + blank_lines)
        elif binding.key and binding.value:
            keys[binding.key] = binding.value.strip()
    return keys, min(bad_lines, default=None)


def save(paths: ProfilePaths, keys: dict[str, str]) -> None:
    """Other lines stay as they are. `dotenv.set_key` would write the file without syncing it."""
    lines = {name: f"{name}='{_escaped(key)}'\n" for name, key in keys.items()}
    parts = list(parse_stream(io.StringIO(files.read_text(paths.keys))))
    text = "".join(lines.get(part.key or "", part.original.string) for part in parts)
    if text and not text.endswith("\n"):
        text += "\n"
    replaced = {part.key for part in parts}
    text += "".join(line for name, line in lines.items() if name not in replaced)
    files.write_durably(paths.keys.resolve(), text.encode())


def _escaped(key: str) -> str:
    return key.replace("\\", "\\\\").replace("'", "\\'")
