"""The part of an execution that lives in memory only, and starts afresh after a crash."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from anyy.actors import orders
from anyy.conversation import views
from anyy.conversation.destination import Destination
from anyy.conversation.errors import AnyyError
from anyy.conversation.summaries import Summary
from anyy.profile.settings.models import RetrySettings


@dataclass
class SummaryRequest:
    plan: Callable[[orders.Fit], Summary | None]
    destination: Destination | None  # where the head moves once the summary is written
    reply: asyncio.Future[Any]

    def answer(self, session: views.Session, error: AnyyError | None) -> None:
        if self.reply.done():
            return
        if error:
            self.reply.set_exception(error)
        else:
            self.reply.set_result(
                self.destination.reached(session) if self.destination else session
            )


@dataclass
class Operation:
    policy: RetrySettings
    retries: int = 0
    compacted: bool = False  # these two hold until the model next replies
    overflow: str | None = None  # the error, once the provider has refused the request's size
    compaction_failed: bool = False
    summary: Summary | None = None
    fit: orders.Fit | None = None  # what the summary was planned for

    requested: SummaryRequest | None = None  # None for automatic compaction
