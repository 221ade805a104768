"""Telegram's Bot API, by long polling."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import aiohttp
import orjson

from anyy.gateway.channels.channel import (
    Button,
    ChannelError,
    File,
    Incoming,
    Misconfigured,
    Undeliverable,
)
from anyy.gateway.channels.formatting import Text, plain, stretch
from anyy.profile.profile import Profile

TOKEN_VARIABLE = "TELEGRAM_BOT_TOKEN"
TOKEN = re.compile(r"\d+:[\w-]+", re.ASCII)
POLL_S = 50
TIMEOUT = aiohttp.ClientTimeout(connect=10, sock_read=POLL_S + 15)
MESSAGE_UNITS = 4_096  # in UTF-16
MESSAGE_ENTITIES = 100  # Telegram shows no more
SEND_GAP_S = 1.0  # Telegram asks for at most one message a second in a chat


class Telegram:
    name = "telegram"

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._http: aiohttp.ClientSession | None = None
        self._offsets: dict[str, int] = {}  # by bot
        self._quiet_until = 0.0

    async def close(self) -> None:
        if self._http:
            await self._http.close()

    async def invitation(self, code: str) -> str:
        return f"https://t.me/{(await self._call('getMe'))['username']}?start={code}"

    async def receive(self) -> list[Incoming]:
        bot = self._token().partition(":")[0]
        updates = await self._call(
            "getUpdates",
            offset=self._offsets.get(bot, 0),
            timeout=POLL_S,
            allowed_updates=["message", "callback_query"],
        )
        # No offset outlives its confirmation: after a quiet week, Telegram may count from lower.
        self._offsets = {bot: updates[-1]["update_id"] + 1} if updates else {}
        return [found for update in updates if (found := _incoming(bot, update))]

    async def fetch(self, file: File) -> bytes:
        path = (await self._call("getFile", file_id=file.id)).get("file_path", "")
        status, body = await self._request("GET", f"file/bot{self._token()}/{path}")
        if status != 200:
            raise ChannelError(f"Telegram answered {status} for {file.name}. Send it again.")
        return body

    async def acknowledge(self, press: Incoming) -> None:
        query_id, message_id = press.receipt
        await self._call("answerCallbackQuery", callback_query_id=query_id)
        await self._call(
            "editMessageReplyMarkup", chat_id=_number(press.chat), message_id=int(message_id)
        )

    def split(self, text: Text) -> Iterator[Text]:
        """At a blank line, a line's end or a space, if one is in the second half of a part."""
        whole, start = plain(text), 0
        while start < len(whole):
            units = _utf16(whole[start : start + MESSAGE_UNITS])
            part = units[: 2 * MESSAGE_UNITS].decode("utf-16-le", "ignore")
            if start + len(part) < len(whole):
                breaks = (part.rfind(mark, len(part) // 2) + 1 for mark in ("\n\n", "\n", " "))
                part = part[: next(filter(None, breaks), None)]
            if part.strip():
                yield list(stretch(text, start, start + len(part)))
            start += len(part)

    async def send(self, chat: str, text: Text, buttons: Sequence[Button]) -> str:
        """With no preview, for which Telegram would fetch a model's link."""
        keys = [[{"text": button.label, "callback_data": button.data}] for button in buttons]
        message = {
            "chat_id": _number(chat),
            "text": plain(text),
            "link_preview_options": {"is_disabled": True},
        } | ({"reply_markup": {"inline_keyboard": keys}} if keys else {})
        if entities := list(islice(_entities(text), MESSAGE_ENTITIES)):
            with suppress(Undeliverable):  # its styles must never cost a message
                return await self._send(message | {"entities": entities})
        return await self._send(message)

    async def show_typing(self, chat: str) -> None:
        await self._call("sendChatAction", chat_id=_number(chat), action="typing")

    async def _send(self, message: dict[str, Any]) -> str:
        loop = asyncio.get_running_loop()
        await asyncio.sleep(self._quiet_until - loop.time())
        sent = await self._call("sendMessage", **message)
        self._quiet_until = loop.time() + SEND_GAP_S
        return str(sent["message_id"])

    def _token(self) -> str:
        token = self._profile.key(TOKEN_VARIABLE) or ""
        if not TOKEN.fullmatch(token):
            raise Misconfigured(
                f"{TOKEN_VARIABLE} is {'not a bot token' if token else 'not set'}. Get one from "
                f"@BotFather, and put {TOKEN_VARIABLE}=… in {self._profile.paths.keys}."
            )
        return token

    async def _call(self, method: str, **parameters: Any) -> Any:
        token = self._token()
        status, body = await self._request("POST", f"bot{token}/{method}", orjson.dumps(parameters))
        try:
            reply = orjson.loads(body)
            if reply["ok"]:
                return reply["result"]
        except (ValueError, TypeError, KeyError):
            raise ChannelError(f"Telegram's server gave an unreadable answer ({status}).") from None
        cause = str(reply.get("description", status)).replace(token, "[token]")[:300]
        if status in (401, 404):
            raise Misconfigured(f"Telegram refused the token ({cause}). Correct {TOKEN_VARIABLE}.")
        if status == 409:
            raise Misconfigured(f"Another program uses the Telegram bot ({cause}). Make a new bot.")
        kind = Undeliverable if status in (400, 403) else ChannelError
        raise kind(f"Telegram said: {cause}.", reply.get("parameters", {}).get("retry_after", 0))

    async def _request(self, verb: str, path: str, body: bytes | None = None) -> tuple[int, bytes]:
        base_url = self._profile.current_settings().telegram.base_url.rstrip("/")
        self._http = self._http or aiohttp.ClientSession(
            timeout=TIMEOUT, headers={"Content-Type": "application/json"}
        )
        try:
            url = f"{base_url}/{path}"
            async with self._http.request(verb, url, data=body, allow_redirects=False) as response:
                return response.status, await response.read()
        except (aiohttp.ClientError, OSError, ValueError) as error:
            # The error's own text may quote the URL, and with it the token.
            raise ChannelError(f"Cannot reach {base_url} ({type(error).__name__}).") from None


def _number(chat: str) -> int:
    return int(chat.partition(":")[2])


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "replace")


def _entities(text: Text) -> Iterator[dict[str, Any]]:
    offset = 0
    for span in text:
        length = len(_utf16(span.text)) // 2
        language = {"language": span.language} if span.language else {}
        for style in sorted(span.styles):
            yield {"type": style, "offset": offset, "length": length} | language
        offset += length


def _incoming(bot: str, update: dict[str, Any]) -> Incoming | None:
    """None for all that does not come from a private chat: in a group, others would be heard."""
    press = update.get("callback_query", {})
    message = press.get("message") or update.get("message", {})
    chat, sender = message.get("chat", {}), (press or message).get("from", {})
    if chat.get("type") != "private" or chat.get("id") != sender.get("id"):
        return None
    name = f"@{sender['username']}" if "username" in sender else sender.get("first_name", "")
    incoming = Incoming(f"telegram:{bot}:{update['update_id']}", f"telegram:{chat['id']}", name)
    if press:
        receipt = press["id"], str(message["message_id"])
        return incoming._replace(pressed=press.get("data", ""), receipt=receipt)
    replied_to = message.get("reply_to_message")
    return incoming._replace(
        text=message.get("text") or message.get("caption", ""),
        file=_file(message),
        reply_to=str(replied_to["message_id"]) if replied_to else None,
    )


def _file(message: dict[str, Any]) -> File | None:
    if sizes := message.get("photo"):
        return File(
            max(sizes, key=lambda size: size["width"])["file_id"], "photo.jpg", "image/jpeg"
        )
    for kind in ("document", "voice", "audio", "video"):
        if file := message.get(kind):
            return File(file["file_id"], file.get("file_name", kind), file.get("mime_type", ""))
    return None
