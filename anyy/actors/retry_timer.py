"""The RetryTimer actor: one wait before a model call is tried again."""

import asyncio
from itertools import islice
from typing import Any

import backoff
import pykka

from anyy.actors.orders import From, RetryDue
from anyy.actors.runtime import LoopActor
from anyy.profile.settings.models import RetrySettings


def delay_before(retry: int, policy: RetrySettings, retry_after: float | None = None) -> float:
    """Retries count from 1, which skips the None that `expo` yields first."""
    delays = backoff.expo(factor=policy.base_delay_s, max_value=policy.max_delay_s)
    delay: float = next(islice(delays, retry, None))
    return min(max(delay, retry_after or 0), policy.max_delay_s)


class RetryTimer(LoopActor):
    def __init__(self, session: pykka.ActorRef[Any], delay: float) -> None:
        super().__init__()
        self._session = session
        self._delay = delay

    def on_start(self) -> None:
        self._alarm = asyncio.get_running_loop().call_later(self._delay, self._ring)

    def on_stop(self) -> None:
        self._alarm.cancel()

    def _ring(self) -> None:
        if self._session.is_alive():
            self._session.tell(From(self.actor_ref, RetryDue()))
