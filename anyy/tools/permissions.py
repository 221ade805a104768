"""Which calls need the user's approval. Each function returns only if the call may go on."""

import glob
import os
import shlex
from collections.abc import Iterator
from itertools import islice
from typing import Any

import orjson
from yarl import URL

from anyy.conversation.errors import TooLarge
from anyy.conversation.limits import MB
from anyy.conversation.questions import Grant, Question
from anyy.profile.settings.tools import GRANT_LISTS
from anyy.store.objects import HASH
from anyy.tools import commands, hosts, places
from anyy.tools.context import ToolContext
from anyy.tools.places import Place, Vault

LONGEST_DIFF = 2 * MB
GLOB_MATCHES_JUDGED = 1_000


def permit_call(context: ToolContext, name: str, arguments: dict[str, Any]) -> None:
    """For a tool that anyy knows nothing about, such as an MCP server's."""
    if _asks(context) and name not in _allowed(context, "tool"):
        detail = orjson.dumps(arguments, option=orjson.OPT_INDENT_2).decode()
        grant = Grant("tool", name)
        context.require_approval(Question("approval", f"Call {name}?", detail, grant=grant))


def permit_command(context: ToolContext, command: str) -> None:
    if not _asks(context):
        return
    arguments = commands.beyond_prefix(command, _allowed(context, "command"))
    if arguments is None:
        prefix = commands.prefix_to_offer(command)
        title, grant = f"Run this in {context.scene.cwd}?", prefix and Grant("command", prefix)
    elif place := next(_sensitive_places(context, arguments), None):
        title, grant = f"Run this in {context.scene.cwd}? It names {place}.", None
    else:
        return
    context.require_approval(Question("approval", title, command, "command", grant or None))


def permit_read(context: ToolContext, vault: Vault, place: Place, verb: str = "Read") -> None:
    vault.refuse_sealed(place.real)
    cwd = context.scene.cwd
    if not _asks(context) or is_stored_output(context, place):
        return
    if place.matches(places.SECRET) or vault.holds(place.real):
        reason = "It may hold secrets."
    elif not places.is_within(place.real, cwd):
        reason = "It is outside the working folder."
    elif places.is_home_or_above(cwd):
        reason = "The working folder holds all of your home folder."
    else:
        return
    context.require_approval(Question("approval", f"{verb} {place}? {reason}"))


def permit_write(context: ToolContext, vault: Vault, place: Place, verb: str, diff: str) -> None:
    vault.refuse_own(place.real)
    if not _asks(context):
        return
    title, grant, cwd = f"{verb} {place}?", None, context.scene.cwd
    folders = filter(os.path.isabs, map(os.path.expanduser, _allowed(context, "writes")))
    if _is_sensitive(vault, place):
        title += " It may hold secrets, or make other programs run code."
    elif places.is_within(place.real, *folders):
        return
    elif places.is_within(place.real, cwd) and not places.is_home_or_above(cwd):
        grant = Grant("writes", os.path.realpath(cwd))
    if len(diff) > LONGEST_DIFF:
        raise TooLarge(f"A change of over {LONGEST_DIFF // MB} MB cannot be shown for approval.")
    context.require_approval(Question("approval", title, diff, "diff", grant))


def permit_fetch(context: ToolContext, url: URL) -> None:
    host = (url.raw_host or "").rstrip(".")
    if _asks(context) and not hosts.is_listed(host, url.port, _allowed(context, "host")):
        # A grant must not open a local service's other ports, which settings may leave closed.
        grant = None if host == "localhost" else Grant("host", host)
        context.require_approval(Question("approval", f"Fetch from {host}?", str(url), grant=grant))


def _asks(context: ToolContext) -> bool:
    return context.profile.settings.tools.approval == "ask"


def _allowed(context: ToolContext, kind: str) -> list[str]:
    always = getattr(context.profile.settings.tools, GRANT_LISTS[kind])
    return [*always, *(grant.subject for grant in context.scene.grants if grant.kind == kind)]


def is_stored_output(context: ToolContext, place: Place) -> bool:
    """Only a result that was cut tells the model such a name."""
    name = place.real.name
    return bool(HASH.fullmatch(name)) and place.real == context.store.objects.path(name).resolve()


def _is_sensitive(vault: Vault, place: Place) -> bool:
    """No grant covers it."""
    is_named = place.matches(places.SECRET) or place.matches(places.RUNS_UNASKED)
    return is_named or vault.holds(place.real)


def _sensitive_places(context: ToolContext, words: list[str]) -> Iterator[Place]:
    vault, cwd = Vault(context.profile.paths), context.scene.cwd
    for word in shlex.split(" ".join(words)):
        if len(word) > places.LONGEST_PATH:
            continue
        globbed = glob.iglob(os.path.expanduser(word), root_dir=cwd)
        option_values = word.partition("=")[2], word[2:] if word.startswith("-") else ""
        for path in filter(None, (word, *option_values, *islice(globbed, GLOB_MATCHES_JUDGED))):
            place = places.locate(path, cwd)
            if _is_sensitive(vault, place) and not is_stored_output(context, place):
                yield place
