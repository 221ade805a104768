"""`config.toml` without the keys that people write into it."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import tomlkit

LEFT_OUT = "LEFT-OUT"
SHORTEST_KEY = 8  # a shorter value of `.env` would match ordinary text
REFERENCE = re.compile(r"\$\{\w+\}")
KEY_OPTION = re.compile(r"[\w-]*(key|token|secret|password|auth\w*|header)(?=[=:]|$)", re.I)
KEY_IN_URL = re.compile(r"(://)([^/]+)(?=@)|([?&][^=&]+=)([^&]+)")


def without_keys(text: str, keys: Mapping[str, str]) -> tuple[str, list[str]]:
    """Returns the new text, and where something was taken out. `keys` are those of `.env`."""
    document = tomlkit.parse(text)
    places = list(_clear(document))
    text = tomlkit.dumps(document)
    for variable, key in keys.items():
        if len(key) >= SHORTEST_KEY and key in text:
            text = text.replace(key, LEFT_OUT)
            places.append(f"the value of {variable}")
    return text, places


def _clear(table: Any, *, all_are_keys: bool = False) -> Iterator[str]:
    for name, value in list(table.items()):
        field = name.lower()
        if isinstance(value, Mapping):
            inner = _clear(value, all_are_keys=field in ("env", "headers"))
            yield from (f"{name}.{place}" for place in inner)
            continue
        cleared = value
        if all_are_keys:
            cleared = _hidden(str(value))
        elif field == "args":
            cleared = _clear_arguments(value)
        elif field in ("url", "base_url"):
            cleared = _clear_url(value)
        if cleared != value:
            table[name] = cleared
            yield name


def _clear_arguments(arguments: list[str]) -> list[str]:
    """Of `--token X`, `--token=X` and `postgres://user:X@host`."""
    cleared = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if before.startswith("-") and KEY_OPTION.fullmatch(before):
            argument = _hidden(argument)
        elif option := KEY_OPTION.match(argument):
            argument = argument[: option.end() + 1] + _hidden(argument[option.end() + 1 :])
        cleared.append(_clear_url(argument))
    return cleared


def _clear_url(text: str) -> str:
    if "://" not in text:
        return text
    return KEY_IN_URL.sub(lambda part: (part[1] or part[3]) + _hidden(part[2] or part[4]), text)


def _hidden(value: str) -> str:
    """A value that takes its key from `.env` holds none itself."""
    return value if not value or REFERENCE.search(value) else LEFT_OUT
