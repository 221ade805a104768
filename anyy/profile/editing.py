"""Changing `config.toml` in place, with its comments kept."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tomlkit

from anyy.conversation.questions import Grant
from anyy.profile import files, settings
from anyy.profile.paths import ProfilePaths
from anyy.profile.settings.tools import GRANT_LISTS


@contextmanager
def edit_settings(paths: ProfilePaths) -> Iterator[Any]:
    """Yield the document. It is saved only if it is valid, before and after."""
    paths.create()
    with (paths.root / "config.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        text = files.read_text(paths.config)
        settings.parse(text, paths.config)
        document = tomlkit.parse(text)
        yield document
        text = tomlkit.dumps(document)
        settings.parse(text, paths.config)
        files.write_durably(paths.config.resolve(), text.encode())


def key_in(table: Any, name: str) -> str:
    """The name as the user spelt it there, since settings match in any letter case."""
    return next((str(key) for key in table if key.lower() == name), name)


def save_grant(paths: ProfilePaths, grant: Grant) -> None:
    with edit_settings(paths) as document:
        tools = document.setdefault(key_in(document, "tools"), {})
        allowed = tools.setdefault(key_in(tools, GRANT_LISTS[grant.kind]), [])
        if grant.subject not in allowed:
            allowed.append(grant.subject)
