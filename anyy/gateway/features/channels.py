"""Pairing the chats of channels."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Literal

from anyy.actors.requests import Id, Parameters
from anyy.gateway.channels.bridge import PAIRING_S, Bridge
from anyy.gateway.channels.telegram import Telegram
from anyy.gateway.connection import Connection
from anyy.gateway.methods import Gateway, method
from anyy.store import channels, chats


class OneChannel(Parameters, frozen=True):
    channel: Literal["telegram"] = "telegram"


class OneChat(Parameters, frozen=True):
    chat: Id


@asynccontextmanager
async def running(gateway: Gateway) -> AsyncIterator[None]:
    bridge = gateway.parts[Bridge] = Bridge(gateway, Telegram(gateway.services.profile))
    bridge.start()
    try:
        yield
    finally:
        await bridge.close()


@method("channel.pair", "{code, link, expires_in_s}")
async def pair(connection: Connection, params: OneChannel) -> Any:
    """Make a code. The first private chat to send it to the bot is paired."""
    code, link = await connection.gateway.parts[Bridge].invite()
    return {"code": code, "link": link, "expires_in_s": PAIRING_S}


@method("channel.status", "{chats: [{chat, name, paired_at, session_id, unsent}], problem}")
async def status(connection: Connection, params: OneChannel) -> Any:
    """The paired chats, and what keeps the channel from working, if anything does."""
    store = connection.gateway.services.store
    paired = [
        {
            "chat": chat.id,
            "name": chat.name,
            "paired_at": chat.paired_at,
            "session_id": chat.session_id,
            "unsent": store.peek(channels.unsent, chat.id),
        }
        for chat in store.peek(chats.of_channel, params.channel)
    ]
    return {"chats": paired, "problem": connection.gateway.parts[Bridge].problem}


@method("channel.unpair", "{chat}")
async def unpair(connection: Connection, params: OneChat) -> Any:
    """Stop hearing a chat, and drop what waits to be sent to it. Its sessions stay."""
    store = connection.gateway.services.store
    chat = store.peek(chats.resolve, params.chat)
    await store.write(chats.unpair, chat.id)
    connection.gateway.parts[Bridge].stop_if_unneeded()
    return {"chat": chat.id}
