"""The one door to all models: names, failover and errors in the user's terms."""

from dataclasses import replace as with_fields

from msgspec.structs import replace

from anyy.conversation import limits
from anyy.conversation.errors import Invalid
from anyy.conversation.replies import ModelError, Reply
from anyy.conversation.tokens import UNKNOWN_WINDOW
from anyy.models import openai_chat, providers
from anyy.models.local.host import LocalModels
from anyy.models.providers import Endpoint
from anyy.models.request import Abilities, Request, Sink
from anyy.models.transport import Transport
from anyy.profile.profile import Profile
from anyy.profile.settings import STARTER_MODEL
from anyy.store.objects import Objects

WIRE_APIS = {"openai-chat": openai_chat}


class Models:
    def __init__(self, profile: Profile, objects: Objects) -> None:
        self._profile = profile
        self._objects = objects
        self._transport = Transport()
        self._local = LocalModels(profile)
        self._found_windows: dict[str, int] = {}
        self._learnt_windows: dict[str, int] = {}  # from overflow errors

    async def close(self) -> None:
        await self._local.close()
        await self._transport.close()

    def check(self, name: str) -> None:
        """Raise Invalid unless the name leads to a model."""
        virtual = self._profile.current_settings().virtual_models.get(name)
        for each in virtual.models if virtual else [name]:
            providers.endpoint(each, self._profile)

    def route(self, name: str, last_model: str | None) -> tuple[str, ...]:
        """The physical models to try, in order."""
        settings = self._profile.settings
        if "/" not in name and name not in settings.virtual_models:
            name = last_model or settings.model
        virtual = settings.virtual_models.get(name)
        return virtual.models if virtual else (name,)

    def notices(self, name: str) -> list[str]:
        """What the user should know of this model."""
        if name == STARTER_MODEL:
            return [
                "This is the starter model: tiny, often wrong, and unable to use tools. "
                f"Run `{self._profile.paths.command('setup')}` to choose a stronger one."
            ]
        table = self._profile.settings.providers.get(name.partition("/")[0])
        return (
            [f"{name} cannot call tools, so it is sent none."] if table and not table.tools else []
        )

    def known_window(self, route: tuple[str, ...]) -> int | None:
        """The window that `abilities` last found, or else the configured one. Never waits."""
        table = self._profile.settings.providers.get(route[0].partition("/")[0])
        return (table and table.context_window) or self._found_windows.get(route[0])

    async def abilities(self, route: tuple[str, ...], sink: Sink) -> Abilities:
        """Those of the first model on the route that is set up."""
        for name in route:
            try:
                endpoint = await self._endpoint(name, sink)
            except ModelError:
                if name == route[-1]:
                    raise
            else:
                break
        window = endpoint.window or UNKNOWN_WINDOW
        window = self._found_windows[name] = min(window, self._learnt_windows.get(name, window))
        return Abilities(window, endpoint.calls_tools)

    async def complete(self, route: tuple[str, ...], request: Request, sink: Sink) -> Reply:
        """One attempt: a pass through the route. Raises ModelError."""
        failures = []
        for name in route:
            try:
                return await self._complete(await self._endpoint(name, sink), request, sink)
            except ModelError as error:
                sink.reset()
                failures.append(error)
        raise _most_hopeful(failures)

    async def _endpoint(self, name: str, sink: Sink) -> Endpoint:
        try:
            endpoint = providers.endpoint(name, self._profile)
        except Invalid as error:
            raise ModelError("setup", str(error)) from None
        if endpoint.base_url:
            return endpoint
        window, calls_tools = await self._local.abilities(endpoint.model, sink)
        return with_fields(endpoint, window=endpoint.window or window, calls_tools=calls_tools)

    async def _complete(self, endpoint: Endpoint, request: Request, sink: Sink) -> Reply:
        try:
            reply = await self._send(endpoint, request, sink)
            if not (reply.text.strip() or reply.calls or reply.cut):
                raise ModelError("transient", "sent an empty reply.")
            if len(reply.text) + len(reply.thinking) > limits.REPLY_CHARACTERS:
                raise ModelError("request", f"sent over {limits.REPLY_CHARACTERS:,} characters.")
        except ModelError as error:
            if error.window:
                self._learnt_windows[endpoint.name] = error.window
            error.args = (self._explain(error, endpoint),)
            raise
        return replace(reply, model=endpoint.name)

    async def _send(self, endpoint: Endpoint, request: Request, sink: Sink) -> Reply:
        wire = WIRE_APIS.get(endpoint.api)
        if wire is None:
            raise ModelError("setup", f"uses the API {endpoint.api!r}, which anyy cannot speak.")
        body, decoder = await wire.body(endpoint, request, self._objects), wire.Decoder(sink)
        if not endpoint.base_url:
            return await self._local.stream(endpoint.model, body, decoder, sink)
        url, time_limits = endpoint.base_url + wire.PATH, self._profile.settings.transport
        return await self._transport.stream(url, wire.headers(endpoint), body, decoder, time_limits)

    def _explain(self, error: ModelError, endpoint: Endpoint) -> str:
        message = f"{endpoint.name} {error}"
        paths = self._profile.paths
        if error.kind == "key" and endpoint.key_variable:
            message += f" Set a valid key as {endpoint.key_variable} in {paths.keys}."
        elif error.kind == "key":
            message += f" Set `api_key_env` for this provider in {paths.config}."
        elif error.kind == "quota":
            message += " Add credit with the provider, or choose another model."
        return message.replace(endpoint.key, "[key]") if endpoint.key else message


def _most_hopeful(failures: list[ModelError]) -> ModelError:
    """Of a route's errors, the one that a retry or a compaction may cure, naming them all."""
    hope = {"transient": 0, "overflow": 1}
    error = min(failures, key=lambda failure: hope.get(failure.kind, len(hope)))
    error.args = (" ".join(map(str, failures)),)
    return error
