"""The arguments of a tool call, as a person reads them."""

from typing import NamedTuple

import orjson

# The first of these that a call has says what it is about.
SUBJECTS = (
    *("command", "query", "pattern", "url", "path"),
    *("question", "prompt", "code", "text", "name"),
)


class Description(NamedTuple):
    title: str
    details: dict[str, str]  # the arguments that the title leaves out


def describe(arguments: str) -> Description:
    try:
        named = {
            name: value if isinstance(value, str) else orjson.dumps(value).decode()
            for name, value in orjson.loads(arguments).items()
        }
    except (ValueError, TypeError, AttributeError):  # a model may write anything
        return Description(arguments, {})
    words = [named.pop("action")] if "action" in named else []
    if subject := next((name for name in SUBJECTS if named.get(name)), None):
        return Description(" ".join([*words, named.pop(subject)]), named)
    return Description("  ".join([*words, *map(": ".join, named.items())]), {})
