"""Running one channel: pairing, hearing paired chats once, and keeping the outbox moving."""

import asyncio
import logging
import secrets
from contextlib import suppress
from functools import partial

from anyy.actors.background.bell import Bell
from anyy.actors.runtime import spawn
from anyy.conversation.errors import AnyyError
from anyy.gateway.channels import commands, outbox
from anyy.gateway.channels.channel import Channel, Incoming, Misconfigured, insist
from anyy.gateway.methods import Gateway
from anyy.store import channels, chats, sessions

log = logging.getLogger(__name__)

PAIRING_S = 600
TYPING_S = 4.5  # a service shows it for about five seconds


class Bridge:
    """It touches the network only while a chat is paired, or is about to be."""

    def __init__(self, gateway: Gateway, channel: Channel) -> None:
        self.channel = channel
        self._errors: dict[str, Exception] = {}  # by task, since one may work while the other fails
        self._gateway = gateway
        self._services = gateway.services
        self._store = gateway.services.store
        self._codes: dict[str, float] = {}  # when each expires
        self._bell = Bell()
        self._tasks: dict[str, asyncio.Task[None]] = {}

    @property
    def problem(self) -> str | None:
        return next(map(str, self._errors.values()), None)

    def start(self) -> None:
        if self._is_needed() and "listen" not in self._tasks:
            self._tasks["listen"] = spawn(self._listen())
            self._tasks["send"] = spawn(self._send())
            self._services.feeds.watchers.add(self._bell)

    def stop_if_unneeded(self) -> None:
        if not self._is_needed():
            self._stop()

    async def close(self) -> None:
        await asyncio.gather(*self._stop(), return_exceptions=True)
        await self.channel.close()

    async def invite(self) -> tuple[str, str]:
        """A code that pairs the first chat to send it, and a link that does so."""
        code = secrets.token_hex(8)
        link = await self.channel.invitation(code)
        self._codes[code] = self._services.ids.now() + PAIRING_S
        self.start()
        return code, link

    def _is_needed(self) -> bool:
        now = self._services.ids.now()
        self._codes = {code: until for code, until in self._codes.items() if until > now}
        return bool(self._codes or self._store.peek(chats.of_channel, self.channel.name))

    def _stop(self) -> list[asyncio.Task[None]]:
        tasks, self._tasks = list(self._tasks.values()), {}
        for task in tasks:
            task.cancel()
        self._services.feeds.watchers.discard(self._bell)
        for name in list(self._errors):
            self._report(name, None)
        return tasks

    async def _listen(self) -> None:
        report = partial(self._report, "listen")
        while True:
            for message in await insist(self._receive, report):
                await insist(partial(self._hear, message), report)
            report(None)

    async def _receive(self) -> list[Incoming]:
        self.stop_if_unneeded()
        return await self.channel.receive()

    async def _hear(self, message: Incoming) -> None:
        store, now = self._store, self._services.ids.now()
        *_, code = ["", *message.text.lower().split()]
        if is_pairing := self._codes.get(code, 0) > now:
            await store.write(chats.pair, chats.Chat(message.chat, message.sender, now))
            self._codes.pop(code, None)
        if not (chat := store.peek(chats.find, message.chat)):
            return
        aimed = commands.aim(self._gateway, message, chat)
        if not (target := await store.write(channels.receive, message.id, aimed, now)):
            return
        try:
            order = commands.Order(self._gateway, self.channel, message, target)
            note = f"Paired.\n\n{commands.HELP}" if is_pairing else await order.carry_out()
        except AnyyError as error:
            note = str(error)
        except Exception:  # one message must not block all that follow
            log.exception("A message from %s failed", chat.id)
            note = "anyy hit a fault with that message. See the gateway's log."
        await store.write(channels.finish, message.id, chat.id, note)
        self._bell.set()
        if typing := self._tasks.get(chat.id):
            typing.cancel()
        self._tasks[chat.id] = spawn(self._show_typing(chat.id, target.session_id))

    async def _show_typing(self, chat_id: str, session_id: str) -> None:
        with suppress(AnyyError):
            while (session := self._store.peek(sessions.find, session_id)) and session.is_working:
                await self.channel.show_typing(chat_id)
                await asyncio.sleep(TYPING_S)

    async def _send(self) -> None:
        report = partial(self._report, "send")
        send_next = partial(outbox.send_next, self._store, self.channel, report)
        while True:
            self._bell.clear()
            has_sent = await insist(send_next, report)
            report(None)
            if not has_sent:
                await self._bell.wait()

    def _report(self, task: str, error: Exception | None) -> None:
        """A problem that only the user can solve also shows in every front end."""
        earlier, shown = self._errors.pop(task, None), self._services.profile.problems
        if error:
            self._errors[task] = error
            if str(error) != str(earlier):
                log.warning("%s: %s", self.channel.name, error)
        if lasting := [each for each in self._errors.values() if isinstance(each, Misconfigured)]:
            shown[self.channel.name] = str(lasting[0])
        else:
            shown.pop(self.channel.name, None)
