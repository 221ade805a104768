"""The part of an execution that lives in memory only, and starts afresh after a crash."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from anyy.actors import orders
from anyy.conversation.destination import Destination
from anyy.conversation.summaries import Summary
from anyy.profile.settings.models import RetrySettings


@dataclass
class Operation:
    policy: RetrySettings
    retries: int = 0
    compacted: bool = False  # these two hold until the model next replies
    overflow: str | None = None  # the error, once the provider has refused the request's size
    compaction_failed: bool = False
    summary: Summary | None = None
    fit: orders.Fit | None = None  # what the summary was planned for

    # A requested summary:
    plan: Callable[[orders.Fit], Summary | None] | None = None
    destination: Destination | None = None
    requester: asyncio.Future[Any] | None = None
