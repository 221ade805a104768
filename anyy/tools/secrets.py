"""Keeping keys out of child processes, and out of what tools return."""

import os
import re
import traceback

from anyy.models.providers import key_variables
from anyy.profile import files
from anyy.profile.key_file import KEY_SUFFIXES, SHORTEST_KEY
from anyy.profile.profile import Profile

TOKEN = re.compile(r'"token": ?"([^"]+)"')
REDACTED = "[redacted "
ALWAYS_PASSED = ("PATH", "HOME")  # also if `.env` names them, or a folder in them


def environment(profile: Profile) -> dict[str, str]:
    """This process's environment, without the variables that hold or contain a key."""
    names, keys = _key_names(profile), _keys(profile)
    return {
        name: value
        for name, value in os.environ.items()
        if name in ALWAYS_PASSED or not (name in names or any(key in value for key in keys))
    }


def redact(text: str, profile: Profile) -> str:
    return Redactor(profile).feed(text, final=True)


def redacted_traceback(profile: Profile) -> str:
    """Of the error being handled. A library's error often quotes the request that it made."""
    return redact(traceback.format_exc(), profile)


class Redactor:
    """Redacts text that comes in pieces, wherever they are split."""

    def __init__(self, profile: Profile) -> None:
        self._names = _keys(profile)
        self._longest_first = sorted(self._names, key=len, reverse=True)
        self._held = ""

    def feed(self, text: str, *, final: bool = False) -> str:
        text, self._held = self._held + text, ""
        for key in self._longest_first:
            text = text.replace(key, f"{REDACTED}{self._names[key]}]")
            if not final:
                end = _start_of_unfinished(key, text)
                text, self._held = text[:end], text[end:] + self._held
        return text


def _start_of_unfinished(key: str, text: str) -> int:
    starts = re.compile(re.escape(key[0])).finditer(text, len(text) - len(key))
    return next((at.start() for at in starts if key.startswith(text[at.start() :])), len(text))


def _key_names(profile: Profile) -> set[str]:
    by_suffix = (name for name in os.environ if name.endswith(KEY_SUFFIXES))
    settings = profile.settings
    return {
        *key_variables(settings),
        settings.tools.search.api_key_env,
        *profile.keys(),
        *by_suffix,
    }


def _keys(profile: Profile) -> dict[str, str]:
    """Each key, with the name to show in its place."""
    found = {os.environ.get(name, "").strip(): name for name in sorted(_key_names(profile))}
    found |= {value: name for name, value in profile.keys().items()}
    found |= dict.fromkeys(TOKEN.findall(files.read_text(profile.paths.address)), "gateway token")
    return {key: name for key, name in found.items() if len(key) >= SHORTEST_KEY}
