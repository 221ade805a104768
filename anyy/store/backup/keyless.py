"""`config.toml` without the keys that people write into it. It need not be valid settings."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from anyy.conversation.errors import Invalid
from anyy.profile import files, key_file
from anyy.profile.paths import ProfilePaths

LEFT_OUT = "LEFT-OUT"
REFERENCE = re.compile(r"\$\{\w+\}")
KEY_OPTION = re.compile(r"[\w-]*(key|token|secret|password|auth\w*|header)(?=[=:]|$)", re.I)
KEY_IN_URL = re.compile(r"(://)([^/]+)(?=@)|([?&][^=&]+=)([^&]+)")


def config_without_keys(paths: ProfilePaths) -> tuple[str, list[str]]:
    """Returns the text, and where something was taken out."""
    try:
        document = tomlkit.parse(files.read_text(paths.config))
    except TOMLKitError as error:
        raise Invalid(
            f"{paths.config} is not valid TOML ({error}), so its keys cannot be left out. "
            "Correct it, or add --with-keys."
        ) from None
    places = list(_clear(document))
    text = tomlkit.dumps(document)
    keys, _ = key_file.parse(files.read_text(paths.keys))
    for variable, key in keys.items():
        if len(key) >= key_file.SHORTEST_KEY and key in text:
            text = text.replace(key, LEFT_OUT)
            places.append(f"the value of {variable}")
    return text, places


def _clear(table: Any, *, all_are_keys: bool = False) -> Iterator[str]:
    for name, value in list(table.items()):
        field, cleared = name.lower(), value
        holds_keys = all_are_keys or field in ("env", "headers")
        items = value if isinstance(value, list) else [value]
        if inner_tables := [item for item in items if isinstance(item, Mapping)]:
            for inner in inner_tables:
                yield from (f"{name}.{each}" for each in _clear(inner, all_are_keys=holds_keys))
        elif holds_keys or field in ("api_key", "token"):
            cleared = _hidden(str(value))
        elif field == "args" and isinstance(value, list):
            cleared = _clear_arguments(list(map(str, value)))
        elif isinstance(value, str):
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
