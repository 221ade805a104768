"""From a model's name to the server that runs it."""

from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import urlsplit

from anyy.conversation.errors import Invalid
from anyy.conversation.validation import suggestion
from anyy.models.presets import CUSTOM, PRESETS, Preset
from anyy.profile.profile import Profile
from anyy.profile.settings import Settings
from anyy.profile.settings.models import Api, ProviderSettings

LOCAL = "local"
ANTHROPIC_VERSION = "2026-10-21"
NO_TABLE = ProviderSettings()


@dataclass(frozen=True, slots=True)
class Provider:
    """A preset and the user's table for it, put together."""

    name: str
    table: ProviderSettings
    preset: Preset = CUSTOM
    api: Api = "openai-chat"
    base_url: str = ""  # empty for the embedded model
    key_variable: str | None = None
    key: str | None = field(default=None, repr=False)

    @property
    def is_embedded(self) -> bool:
        return not self.base_url

    @property
    def prices(self) -> str | None:
        return self.table.prices or self.preset.prices

    @property
    def lacks_key(self) -> bool:
        return not self.key and self.preset.is_hosted and self.key_variable is not None

    @property
    def headers(self) -> dict[str, str]:
        if self.api == "anthropic":
            key = {"x-api-key": self.key} if self.key else {}
            return {"anthropic-version": ANTHROPIC_VERSION, **key}
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    def url(self, path: str) -> str:
        """A path that starts with /api/ is one of the server's own, which stand beside /v1."""
        base, mark, query = self.base_url.partition("?")
        if path.startswith("/api/"):
            base = base.removesuffix("/v1")
        return base + path + mark + query


def split(name: str) -> tuple[str, str]:
    provider, _, model = name.partition("/")
    if not model.strip():
        raise Invalid(f"{name[:80]!r} names no model. Write PROVIDER/MODEL, or a virtual model.")
    return provider.lower(), model


def names(settings: Settings) -> list[str]:
    return list(dict.fromkeys([*map(str.lower, settings.providers), *PRESETS, LOCAL]))


def table_of(name: str, settings: Settings) -> ProviderSettings:
    for written, table in settings.providers.items():
        if written.lower() == name.lower():
            return table
    return NO_TABLE


def find(name: str, profile: Profile) -> Provider:
    """Raises Invalid if the settings do not describe such a provider."""
    table = table_of(name, profile.settings)
    if table is NO_TABLE and name not in PRESETS and name != LOCAL:
        raise Invalid(
            f"There is no provider {name[:80]!r}. {suggestion(name, names(profile.settings))} "
            f"Or add [providers.{name[:80]}] to {profile.paths.config}."
        )
    try:
        provider = describe(name, table)
    except Invalid as error:
        raise Invalid(f"{error} Set it in {profile.paths.config}.") from None
    if provider.key_variable:
        return describe(name, table, profile.key(provider.key_variable))
    return provider


@lru_cache(maxsize=64)
def describe(name: str, table: ProviderSettings, key: str | None = None) -> Provider:
    if name == LOCAL and not table.base_url:
        return Provider(name, table)
    named = PRESETS.get(name, CUSTOM)
    base_url = (table.base_url or named.base_url).strip()
    if origin(base_url) is None:
        raise Invalid(f"Provider {name!r} needs a `base_url` that starts with http:// or https://.")
    at_home = [each for each in PRESETS.values() if origin(each.base_url) == origin(base_url)]
    preset = next((each for each in at_home if each.is_hosted), named)
    api = table.api or preset.api
    # A preset's key is for the preset's host. Any other host gets only a key named for it.
    key_variable = table.api_key_env or (named.key_variable if named in at_home else None)
    return Provider(name, table, preset, api, _completed(base_url, preset, api), key_variable, key)


def key_variables(settings: Settings) -> set[str]:
    """Every variable that may hold a provider's key."""
    named = [table.api_key_env for table in settings.providers.values()]
    return set(filter(None, [*named, *(preset.key_variable for preset in PRESETS.values())]))


def origin(url: str) -> tuple[str, str, int] | None:
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
    except (ValueError, KeyError):
        return None
    is_good = parts.hostname and parts.scheme in ("http", "https")
    return (parts.scheme, str(parts.hostname), port) if is_good else None


def _completed(base_url: str, preset: Preset, api: Api) -> str:
    """People write a known server's address without its path, and Anthropic's without /v1."""
    parts = urlsplit(base_url)
    path = parts.path.rstrip("/") or urlsplit(preset.base_url).path
    if api == "anthropic":
        path = path.removesuffix("/v1") + "/v1"
    return parts._replace(path=path, fragment="").geturl()
