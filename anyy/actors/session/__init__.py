"""The Session actor, which alone decides and commits. Importing a module adds its handlers."""

from anyy.actors.session import (
    calls,
    forking,
    history,
    inputs,
    replies,
    settings,
    stopping,
    summarizing,
)
from anyy.actors.session.actor import Session

__all__ = [
    "Session",
    "calls",
    "forking",
    "history",
    "inputs",
    "replies",
    "settings",
    "stopping",
    "summarizing",
]
