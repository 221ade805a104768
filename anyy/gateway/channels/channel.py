"""What a chat service must offer. Pairing, commands and the outbox are the same for all."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

import backoff

from anyy.conversation.errors import AnyyError, Failed
from anyy.gateway.channels.formatting import Text

log = logging.getLogger(__name__)

T = TypeVar("T")
Report = Callable[[Exception], None]

FIRST_WAIT_S = 1
LONGEST_WAIT_S = 60


class File(NamedTuple):
    id: str
    name: str
    media_type: str


class Button(NamedTuple):
    label: str
    data: str  # comes back as `pressed`; up to 64 bytes


class Incoming(NamedTuple):
    """A message, or the press of a button, in a chat with one person."""

    id: str  # the same each time that the service delivers it
    chat: str  # CHANNEL:NUMBER
    sender: str
    text: str = ""
    file: File | None = None
    reply_to: str | None = None
    pressed: str | None = None
    receipt: tuple[str, ...] = ()  # whatever `acknowledge` needs


class ChannelError(Failed):
    """Worth another attempt. Its text never holds a key."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Misconfigured(ChannelError):
    """Lasts until the user does something."""


class Undeliverable(ChannelError):
    """The service will never take this request."""


class Channel(Protocol):
    name: str

    async def invitation(self, code: str) -> str:
        """A link that has the user send `/start CODE`."""

    async def receive(self) -> list[Incoming]:
        """Wait for messages. Calling it again tells the service that those have been handled."""

    async def fetch(self, file: File) -> bytes: ...

    async def acknowledge(self, press: Incoming) -> None: ...

    def split(self, text: Text) -> Iterator[Text]:
        """Into parts that each fit in a message."""

    async def send(self, chat: str, text: Text, buttons: Sequence[Button]) -> str:
        """Returns the message's id."""

    async def show_typing(self, chat: str) -> None: ...

    async def close(self) -> None: ...


async def insist(attempt: Callable[[], Awaitable[T]], report: Report) -> T:
    """Try until it works, with growing waits."""
    waits = backoff.expo(factor=FIRST_WAIT_S, max_value=LONGEST_WAIT_S)
    next(waits)
    while True:
        try:
            return await attempt()
        except Exception as error:
            if not isinstance(error, AnyyError):
                log.exception("A channel hit a fault")
            report(error)
            asked = error.retry_after if isinstance(error, ChannelError) else 0
            await asyncio.sleep(asked or next(waits))
