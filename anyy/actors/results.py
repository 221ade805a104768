"""Waiting for a submission's result. It is always read from disk, so it never changes."""

import asyncio
from collections.abc import Iterable

from anyy.conversation import views
from anyy.store import sessions
from anyy.store.store import Store


class Results:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiters: dict[str, set[asyncio.Future[None]]] = {}

    async def wait(self, submission_id: str) -> views.Result:
        while (result := self._store.peek(sessions.result, submission_id)) is None:
            decided = asyncio.get_running_loop().create_future()
            waiters = self._waiters.setdefault(submission_id, set())
            waiters.add(decided)
            try:
                await decided
            finally:
                waiters.discard(decided)
                if not waiters:
                    del self._waiters[submission_id]
        return result

    def announce(self, submission_ids: Iterable[str]) -> None:
        for submission_id in submission_ids:
            for decided in self._waiters.get(submission_id, ()):
                if not decided.done():
                    decided.set_result(None)
