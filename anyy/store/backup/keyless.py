"""`config.toml` without the keys that people write into it."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import tomlkit

LEFT_OUT = "LEFT-OUT"
SHORTEST_KEY = 8
ONLY_A_REFERENCE = re.compile(r"(Bearer )?\$\{\w+\}")
KEY_OPTION = re.compile(r"[\w-]*(key|token|secret|password|auth\w*|header)(?=[=:]|$)", re.I)


def without_keys(text: str, keys: Mapping[str, str]) -> tuple[str, list[str]]:
    """Returns the new text, and where something was taken out. `keys` are those of `.env`."""
    document = tomlkit.parse(text)
    places = [
        f"{section}.{name}.{place}"
        for section, tables in document.items()
        if section.lower() in ("mcp", "providers")
        for name, table in tables.items()
        for place in _clear(table)
    ]
    text = tomlkit.dumps(document)
    for variable, key in keys.items():
        if len(key) >= SHORTEST_KEY and key in text:
            text = text.replace(key, LEFT_OUT)
            places.append(f"the value of {variable}")
    return text, places


def _clear(table: Any) -> Iterator[str]:
    for field, value in list(table.items()):
        match field.lower():
            case "env" | "headers":
                for name in [name for name in value if not ONLY_A_REFERENCE.fullmatch(value[name])]:
                    value[name] = LEFT_OUT
                    yield f"{field}.{name}"
            case "args" if (cleared := _clear_arguments(value)) != value:
                table[field] = cleared
                yield field
            case "url" | "base_url" if (url := _clear_url(value)) != value:
                table[field] = url
                yield field


def _clear_arguments(arguments: list[str]) -> list[str]:
    """Of `--token X`, `--token=X` and `postgres://user:X@host`."""
    cleared = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if before.startswith("-") and KEY_OPTION.fullmatch(before):
            argument = LEFT_OUT
        elif (option := KEY_OPTION.match(argument)) and option.end() < len(argument):
            argument = argument[: option.end() + 1] + LEFT_OUT
        cleared.append(_clear_url(argument))
    return cleared


def _clear_url(text: str) -> str:
    if "://" not in text:
        return text
    text = re.sub(r"(?<=://)[^/]+(?=@)", LEFT_OUT, text)
    return re.sub(r"([?&][^=&]+=)[^&]+", rf"\g<1>{LEFT_OUT}", text)
