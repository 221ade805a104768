"""The Queue actor. Only its session talks to it, so edit, clear and select cannot interleave."""

from collections.abc import Callable
from typing import Any, NamedTuple

from anyy.actors.runtime import LoopActor
from anyy.conversation.queues import Outcome, Queues


class Apply(NamedTuple):
    operation: Callable[..., Outcome]  # a method of Queues
    arguments: tuple[Any, ...]


class Queue(LoopActor):
    def __init__(self, queues: Queues) -> None:
        super().__init__()
        self._queues = queues

    def on_receive(self, message: Apply) -> Outcome:
        outcome = message.operation(self._queues, *message.arguments)
        self._queues = outcome.queues
        return outcome
