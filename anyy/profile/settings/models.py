from typing import Annotated, Literal

from anyy.profile.settings.section import Section, about

Api = Literal["openai-chat", "openai-responses", "anthropic"]


class ProviderSettings(Section, frozen=True):
    """A model server. Well-known providers need no table, only their key."""

    api: Annotated[Api | None, about("Its wire API; `openai-chat` unless well known.")] = None
    base_url: Annotated[str | None, about("Such as `http://127.0.0.1:8080/v1`.")] = None
    api_key_env: Annotated[str | None, about("The variable that holds its key.")] = None
    context_window: Annotated[int, about("Tokens that its models take.", ge=512)] | None = None
    tools: Annotated[bool, about("False if its models cannot call tools.")] = True
    prices: Annotated[
        str | None, about("The id under which genai-prices lists it, such as `together`.")
    ] = None


class VirtualModel(Section, frozen=True):
    """A name for several models. Any failure moves a call to the next one."""

    models: Annotated[tuple[str, ...], about("Tried in order.", min_length=1)]


class RetrySettings(Section, frozen=True):
    """Retries of transient model errors, in replies and in summaries."""

    enabled: Annotated[bool, about("False fails at the first error.")] = True
    max_retries: Annotated[int, about("Retries after the first request.", ge=0, le=100)] = 3
    base_delay_s: Annotated[float, about("The first wait; each one doubles.", ge=0, le=3600)] = 2.0
    max_delay_s: Annotated[float, about("The longest wait.", ge=0, le=3600)] = 60.0


class TransportSettings(Section, frozen=True):
    """Time limits of model requests. They hold with retries off too."""

    connect_timeout_s: Annotated[float, about("To connect.", gt=0, le=86_400)] = 10
    idle_timeout_s: Annotated[float, about("Of silence in a reply.", gt=0, le=86_400)] = 300


class LocalSettings(Section, frozen=True):
    """The embedded `local` provider."""

    idle_exit_s: Annotated[float, about("Unload the model after this long unused.", gt=0)] = 600
