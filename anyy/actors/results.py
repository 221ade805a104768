"""Waiting for a submission's result. It is always read from disk, so it never changes."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from anyy.conversation import views
from anyy.store import sessions
from anyy.store.store import Store


class Results:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._deciding: set[str] = set()
        self._waiters: dict[str, set[asyncio.Future[None]]] = {}

    async def wait(self, submission_id: str) -> views.Result:
        while (result := self._result(submission_id)) is None:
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

    @contextmanager
    def deciding(self, submission_ids: Sequence[str]) -> Iterator[None]:
        """Around a commit and its events, so that no result overtakes the events before it."""
        self._deciding.update(submission_ids)
        try:
            yield
        finally:
            self._deciding.difference_update(submission_ids)
            for submission_id in submission_ids:
                for decided in self._waiters.get(submission_id, ()):
                    if not decided.done():
                        decided.set_result(None)

    def _result(self, submission_id: str) -> views.Result | None:
        if submission_id in self._deciding:
            return None
        return self._store.peek(sessions.result, submission_id)
