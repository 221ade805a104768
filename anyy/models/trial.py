"""Trying a provider without a gateway, on settings that need not be saved yet."""

import time
from collections.abc import Callable
from typing import NamedTuple

from anyy.conversation.context import Context
from anyy.conversation.entries import Entry
from anyy.conversation.errors import NotFound
from anyy.conversation.prompt import Prompt, ToolSpec
from anyy.conversation.replies import ModelError
from anyy.conversation.tokens import UNKNOWN_WINDOW
from anyy.models import catalog, errors
from anyy.models.models import Models
from anyy.models.providers import Provider
from anyy.models.request import Request, Unheard
from anyy.models.transport import Transport
from anyy.profile.paths import ProfilePaths
from anyy.profile.profile import Profile
from anyy.profile.settings import Settings

SMALL_WINDOW = 16_000
# The tool is there to find out whether the model takes tools.
PROMPT = Prompt(
    "You answer in one word.",
    tools=(ToolSpec("clock", "Tell the time.", {"type": "object", "properties": {}}),),
)


class Draft(Profile):
    """A profile as it would be with these settings and further keys."""

    def __init__(self, paths: ProfilePaths, settings: Settings, keys: dict[str, str]) -> None:
        self._settings, self._further_keys = settings, keys
        super().__init__(paths)

    def read_settings(self) -> Settings:
        return self._settings

    def keys(self) -> dict[str, str]:
        return super().keys() | self._further_keys


class Outcome(NamedTuple):
    summary: str
    notices: list[str]


class _Watcher(Unheard):
    def __init__(self, progress: Callable[[str], None]) -> None:
        self._show = progress

    def progress(self, text: str) -> None:
        self._show(text)


class _NoObjects:
    def get(self, content_hash: str) -> bytes:
        raise NotFound(content_hash)


async def list_models(profile: Profile, provider: Provider) -> list[str]:
    """Raises ModelError."""
    transport = Transport(profile)
    try:
        return list(await catalog.listing(provider, transport))
    except ModelError as error:
        raise ModelError(error.kind, errors.described(error, provider.name, provider)) from None
    finally:
        await transport.close()


async def call(profile: Profile, name: str, progress: Callable[[str], None]) -> Outcome:
    """One short exchange, made as a session would make it. Raises ModelError."""
    context = Context([Entry("user", "Say hello.")])
    request = Request("trial", PROMPT, context, profile.settings.effort)
    watcher = _Watcher(progress)
    models = Models(profile, _NoObjects())
    try:
        window = (await models.abilities((name,), watcher)).window
        started = time.monotonic()
        await models.complete((name,), request, watcher)
        seconds = time.monotonic() - started
    finally:
        await models.close()
    notices = models.notices(name)
    if window < SMALL_WINDOW and not name.startswith("local/"):
        notices.append(
            "That window fills quickly once tools are used. Start the server with a larger one "
            "(Ollama: OLLAMA_CONTEXT_LENGTH=32768; llama.cpp: -c 32768)."
        )
    size = f"Its window is {window:,} tokens."
    if window == UNKNOWN_WINDOW:
        size = f"anyy counts its window as {window:,} tokens; `context_window` corrects that."
    return Outcome(f"{name} answered in {seconds:.1f} s. {size}", notices)
