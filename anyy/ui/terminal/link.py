"""A connection to the gateway that comes back by itself."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from anyy.client import Disconnected, launch
from anyy.client.aio import AsyncClient
from anyy.client.wire import Call, Event
from anyy.conversation.errors import AnyyError
from anyy.profile.paths import ProfilePaths

T = TypeVar("T")

FIRST_RETRY_S = 0.05
LONGEST_RETRY_S = 1.0


class Link:
    _client: AsyncClient

    def __init__(self, paths: ProfilePaths, on_event: Callable[[Event], None]) -> None:
        self.paths = paths
        self.is_up = False
        self._on_event = on_event
        self._reconnected = asyncio.Condition()

    async def connect(self) -> None:
        self._client = await AsyncClient.connect(self.paths, self._on_event)
        self.is_up = True

    async def close(self) -> None:
        await self._client.close()

    async def keep_up(self, on_loss: Callable[[], None], on_return: Callable[[], object]) -> None:
        while True:
            await self._client.closed()
            self.is_up, delay = False, FIRST_RETRY_S
            on_loss()
            while not self.is_up:
                await asyncio.sleep(delay)
                delay = min(2 * delay, LONGEST_RETRY_S)
                with suppress(AnyyError):
                    await self.connect()
            on_return()
            async with self._reconnected:
                self._reconnected.notify_all()

    async def revive(self) -> None:
        """Only on request: a gateway that was stopped on purpose stays stopped."""
        if not self.is_up:
            await asyncio.to_thread(lambda: launch.connect(self.paths).close())

    async def call(self, method: str, /, **params: Any) -> Any:
        return await self.send(Call(method, params))

    async def send(self, call: Call[T]) -> T:
        return await self._client.send(call)

    async def insist(self, call: Call[T]) -> T:
        """For a request that is safe to repeat: send it until a gateway answers."""
        while True:
            client = self._client
            with suppress(Disconnected):
                return await client.send(call)
            await self._replaced(client)

    async def _replaced(self, client: AsyncClient) -> None:
        async with self._reconnected:
            await self._reconnected.wait_for(lambda: self._client is not client)
