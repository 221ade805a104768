"""Work that goes on while the user is away: schedules and delegation."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from anyy.actors.background.delegation import delegate_tool
from anyy.actors.background.relays import Relays
from anyy.actors.background.schedule_tool import schedule_tool
from anyy.actors.background.scheduler import Scheduler, Wake
from anyy.actors.engine import Engine


class Background:
    """Make it before the engine runs, since recovered sessions need its tools."""

    def __init__(self, engine: Engine) -> None:
        self.scheduler = Scheduler.start(engine)
        self._relays = Relays(engine)
        engine.services.toolbox.add(
            delegate_tool(engine, self._relays), schedule_tool(engine, self.scheduler)
        )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Enter it once the engine runs."""
        self.scheduler.tell(Wake())
        self._relays.start()
        try:
            yield
        finally:
            self._relays.stop()
            await self.scheduler.stop(block=False)
