"""From a model's name to the server that runs it."""

from dataclasses import dataclass, field

from anyy.conversation.errors import Invalid
from anyy.conversation.validation import suggestion
from anyy.profile.profile import Profile
from anyy.profile.settings import Settings
from anyy.profile.settings.models import Api

LOCAL = "local"


@dataclass(frozen=True, slots=True)
class Endpoint:
    name: str  # PROVIDER/MODEL
    provider: str
    model: str
    api: Api = "openai-chat"
    base_url: str = ""
    key: str | None = field(default=None, repr=False)
    key_variable: str | None = None
    window: int | None = None
    calls_tools: bool = True


def is_embedded(provider: str, settings: Settings) -> bool:
    table = settings.providers.get(provider)
    return provider == LOCAL and not (table and table.base_url)


def endpoint(name: str, profile: Profile) -> Endpoint:
    settings = profile.settings
    provider, _, model = name.partition("/")
    if not model:
        raise Invalid(f"{name[:80]!r} names no model. Write PROVIDER/MODEL, or a virtual model.")
    table = settings.providers.get(provider)
    if is_embedded(provider, settings):
        return Endpoint(name, provider, model, window=table.context_window if table else None)
    if table is None:
        known = suggestion(provider, [*settings.providers, LOCAL])
        raise Invalid(
            f"There is no provider {provider[:80]!r}. {known} "
            f"Or add [providers.{provider[:80]}] to {profile.paths.config}."
        )
    if not (table.base_url or "").startswith(("http://", "https://")):
        raise Invalid(
            f"Provider {provider!r} needs a `base_url` that starts with http:// or https://. "
            f"Set it in {profile.paths.config}."
        )
    return Endpoint(
        name,
        provider,
        model,
        table.api or "openai-chat",
        str(table.base_url).rstrip("/"),
        profile.key(table.api_key_env) if table.api_key_env else None,
        table.api_key_env,
        table.context_window,
        table.tools,
    )


def key_variables(settings: Settings) -> set[str]:
    """Every variable that may hold a provider's key."""
    return {table.api_key_env for table in settings.providers.values() if table.api_key_env}
