"""The one door to all models: names, failover and errors in the user's terms."""

import asyncio
import time
from functools import partial

from anyy.conversation.errors import Invalid
from anyy.conversation.replies import ModelError, Reply
from anyy.models import calling, catalog, errors, providers, truncation
from anyy.models.encoding import ObjectSource
from anyy.models.endpoint import Endpoint, Facts
from anyy.models.local.host import LocalModels
from anyy.models.presets import LEVELS
from anyy.models.providers import Provider
from anyy.models.request import Abilities, Request, Sink
from anyy.models.transport import Transport, Unreachable
from anyy.profile.profile import Profile
from anyy.profile.settings import STARTER_MODEL
from anyy.profile.settings.models import ProviderSettings


class Models:
    def __init__(self, profile: Profile, objects: ObjectSource) -> None:
        self.transport = Transport(profile)
        self._profile = profile
        self._objects = objects
        self._local = LocalModels(profile)
        self._endpoints: dict[str, Endpoint] = {}
        self._lookups: dict[tuple[str, Provider], asyncio.Task[Endpoint]] = {}

    async def close(self) -> None:
        for lookup in self._lookups.values():
            lookup.cancel()
        await self._local.close()
        await self.transport.close()

    def check(self, name: str) -> None:
        """Raise Invalid unless the name leads to a model."""
        virtual = self._profile.current_settings().virtual_models.get(name)
        for each in virtual.models if virtual else [name]:
            providers.find(providers.split(each)[0], self._profile)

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
        notices, known = [], self._known(name)
        if not (known.calls_tools if known else self._table(name).tools):
            notices.append(f"{name} cannot call tools, so it is sent none.")
        if known and known.omitted and known.facts.reasons is not False:
            notices += [
                f"{name} refuses the effort `{effort}`, so it is sent none in its place."
                for effort in LEVELS
                if effort in known.omitted
            ]
        return notices

    def known_window(self, route: tuple[str, ...]) -> int | None:
        """The window that `abilities` last found, or else the configured one. Never waits."""
        known = self._known(route[0])
        if known and time.monotonic() < known.good_until:
            return known.window
        return self._table(route[0]).context_window

    async def abilities(self, route: tuple[str, ...], sink: Sink) -> Abilities:
        """Those of the first model on the route that is set up."""
        failures = []
        for name in route:
            try:
                endpoint = await self._endpoint(name, sink)
            except ModelError as error:
                failures.append(error)
            else:
                return Abilities(endpoint.window, endpoint.calls_tools)
        raise _most_hopeful(failures)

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

    def _table(self, name: str) -> ProviderSettings:
        return providers.table_of(name.partition("/")[0], self._profile.settings)

    def _known(self, name: str) -> Endpoint | None:
        known = self._endpoints.get(name)
        return known if known and known.provider.table == self._table(name) else None

    async def _endpoint(self, name: str, sink: Sink) -> Endpoint:
        try:
            provider_name, model = providers.split(name)
            provider = providers.find(provider_name, self._profile)
        except Invalid as error:
            raise ModelError("setup", str(error)) from None
        known = self._endpoints.get(name)
        if known and known.provider == provider and time.monotonic() < known.good_until:
            return known
        if provider.is_embedded:
            window, calls_tools = await self._local.abilities(model, sink)
            facts = Facts(window, calls_tools=calls_tools, reasons=False)
            found = catalog.endpoint_with(name, provider, model, facts)
        else:
            try:
                found = await asyncio.shield(self._lookup(name, provider, model))
            except ModelError as error:
                raise errors.explained(error, name, provider, self._profile.paths) from None
        self._endpoints[name] = found
        return found

    def _lookup(self, name: str, provider: Provider, model: str) -> asyncio.Task[Endpoint]:
        """Sessions that begin together ask the server once."""

        def forget(task: asyncio.Task[Endpoint]) -> None:
            del self._lookups[name, provider]
            if not task.cancelled():
                task.exception()  # those who waited for it may all have been stopped

        if (name, provider) not in self._lookups:
            task = asyncio.create_task(catalog.look_up(name, provider, model, self.transport))
            task.add_done_callback(forget)
            self._lookups[name, provider] = task
        return self._lookups[name, provider]

    async def _complete(self, endpoint: Endpoint, request: Request, sink: Sink) -> Reply:
        provider = endpoint.provider
        send: calling.Send = partial(self.transport.stream, provider)
        if provider.is_embedded:
            send = partial(self._local.stream, endpoint.model, sink)
        try:
            if endpoint.facts.truncates:
                await truncation.check_request(endpoint, request, self.transport, self._objects)
            return await calling.call(endpoint, request, sink, send, self._objects)
        except ModelError as error:
            if isinstance(error, Unreachable):
                endpoint.good_until = 0  # it may come back with another window
            endpoint.window = min(endpoint.window, error.window or endpoint.window)
            raise errors.explained(error, endpoint.name, provider, self._profile.paths) from None


def _most_hopeful(failures: list[ModelError]) -> ModelError:
    """Of a route's errors, the one that a retry or a compaction may cure, naming them all."""
    hope = {"transient": 0, "overflow": 1}
    error = min(failures, key=lambda failure: hope.get(failure.kind, len(hope)))
    error.args = (" ".join(map(str, failures)),)
    return error
