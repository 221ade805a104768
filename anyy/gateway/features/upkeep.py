"""Work on the store that no turn waits for."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from anyy.actors.runtime import spawn
from anyy.conversation.errors import AnyyError
from anyy.gateway.methods import Gateway
from anyy.store import deletion, search_index
from anyy.store.store import Store

log = logging.getLogger(__name__)

GATHER_S = 5  # one batch for many turns costs far less than one for each


class Upkeep:
    """Indexes new entries and erases deleted ones. It sleeps while nothing is written."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._erasing = asyncio.Lock()

    async def run(self) -> None:
        while True:
            await asyncio.sleep(GATHER_S)
            self._store.wrote.clear()
            try:
                await search_index.catch_up(self._store)
                await self.erase_deleted()
            except AnyyError as error:
                log.error("Indexing or erasing failed: %s", error)
                self._store.wrote.clear()  # the failed write must not set off another
            await self._store.wrote.wait()

    async def erase_deleted(self) -> None:
        async with self._erasing:
            await deletion.erase(self._store)


@asynccontextmanager
async def running(gateway: Gateway) -> AsyncIterator[None]:
    upkeep = gateway.parts[Upkeep] = Upkeep(gateway.services.store)
    task = spawn(upkeep.run())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
