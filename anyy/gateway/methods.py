"""The method table. It drives validation and the RPC reference."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, get_type_hints

from anyy.actors.engine import Engine
from anyy.actors.requests import Parameters, SessionRequest
from anyy.actors.services import Services

if TYPE_CHECKING:
    from anyy.gateway.connection import Connection


@dataclass
class Gateway:
    engine: Engine
    token: str
    port: int = 0
    admitting: Counter[str] = field(default_factory=Counter)  # inputs on their way, by session
    object_reads: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(2))
    parts: dict[type, Any] = field(default_factory=dict)  # what features keep while they run

    @property
    def services(self) -> Services:
        return self.engine.services


Handler = Callable[["Connection", Any], Awaitable[Any]]
H = TypeVar("H", bound=Handler)


class Method(NamedTuple):
    parameters: type[Parameters]
    result: str
    summary: str
    handler: Handler


METHODS: dict[str, Method] = {}


def method(name: str, result: str) -> Callable[[H], H]:
    """Add a method, described by its docstring and by the type of its `params`.

    The connection's next request for the same session waits until the handler returns, so a
    handler with a long wait returns a future for its result.
    """

    def register(handler: H) -> H:
        summary = " ".join((handler.__doc__ or "").split())
        METHODS[name] = Method(get_type_hints(handler)["params"], result, summary, handler)
        return handler

    return register


def forward(name: str, request: type[SessionRequest], result: str, summary: str) -> None:
    """Add a method whose parameters go to the session as they are."""
    METHODS[name] = Method(request, result, summary, _forward)


async def _forward(connection: "Connection", request: SessionRequest) -> Any:
    return connection.gateway.engine.ask(request)
