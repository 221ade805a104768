"""Which providers are ready, and which models there are to choose from."""

import asyncio
from typing import TypedDict

from anyy.conversation.errors import Invalid
from anyy.conversation.replies import ModelError
from anyy.models import catalog, errors, prices, providers
from anyy.models.providers import NO_TABLE, Provider
from anyy.models.transport import Transport
from anyy.profile.profile import Profile
from anyy.profile.settings import STARTER_MODEL, Settings


class ProviderView(TypedDict):
    name: str
    set_up: bool  # it has a table or a key, or the settings name one of its models
    ready: bool
    problem: str | None


class ModelView(TypedDict):
    model: str
    provider: str | None  # None for a virtual model
    context_window: int | None


class Overview(TypedDict):
    providers: list[ProviderView]
    models: list[ModelView]


async def overview(profile: Profile, transport: Transport, only: str | None = None) -> Overview:
    settings = profile.current_settings()
    if only is not None:
        providers.find(only := only.lower(), profile)
    names = [only] if only else providers.names(settings)
    found = await asyncio.gather(*(_survey(name, profile, transport, bool(only)) for name in names))
    virtual = [
        ModelView(model=name, provider=None, context_window=None)
        for name in ([] if only else settings.virtual_models)
    ]
    return {
        "providers": [provider for provider, _ in found],
        "models": virtual + [model for _, models in found for model in models],
    }


async def _survey(
    name: str, profile: Profile, transport: Transport, was_asked_for: bool
) -> tuple[ProviderView, list[ModelView]]:
    windows: dict[str, int | None] = dict.fromkeys(_named_models(name, profile.settings))
    table = providers.table_of(name, profile.settings)
    set_up, problem = bool(windows) or table is not NO_TABLE, None
    try:
        provider = providers.find(name, profile)
        set_up |= bool(provider.key)
        # A preset's port may belong to any program, so it is not tried until the user chooses it.
        if set_up or was_asked_for:
            windows |= await _listed(provider, transport, must_list=not windows)
        else:
            setup = profile.paths.command(f"setup --provider {name}")
            problem = f"{name} is not set up. Run `{setup}`."
    except Invalid as error:
        problem = str(error)
    except ModelError as error:
        problem = str(errors.explained(error, name, provider, profile.paths))
    return ProviderView(name=name, set_up=set_up, ready=problem is None, problem=problem), [
        ModelView(
            model=f"{name}/{model}", provider=name, context_window=table.context_window or size
        )
        for model, size in windows.items()
    ]


async def _listed(
    provider: Provider, transport: Transport, must_list: bool
) -> dict[str, int | None]:
    if provider.is_embedded:
        return {}
    try:
        listed = await catalog.listing(provider, transport)
    except ModelError as error:
        if error.kind == "request" and not must_list:
            return {}  # it answers, but keeps no list
        raise
    priced = await prices.windows(provider.prices, listed) if provider.prices else {}
    return {model: facts.window or priced.get(model) for model, facts in sorted(listed.items())}


def _named_models(provider: str, settings: Settings) -> list[str]:
    routes = [name for virtual in settings.virtual_models.values() for name in virtual.models]
    named = (name.partition("/") for name in [settings.model, *routes, STARTER_MODEL])
    return [model for prefix, _, model in named if model and prefix.lower() == provider]
