"""One call of one physical model."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace as with_fields
from functools import partial

from msgspec.structs import replace

from anyy.conversation import limits
from anyy.conversation.entries import Usage
from anyy.conversation.replies import ModelError, Reply
from anyy.models import anthropic, encoding, openai_chat, openai_responses, prices, truncation
from anyy.models.decoding import Decoder
from anyy.models.encoding import ObjectSource
from anyy.models.endpoint import Endpoint, Extra
from anyy.models.request import Request, Sink

WIRE_APIS = {
    "openai-chat": openai_chat,
    "openai-responses": openai_responses,
    "anthropic": anthropic,
}

# How servers name a part of a request when they refuse it, the most telling first.
REFUSALS: dict[Extra, re.Pattern[str]] = {
    "replay": re.compile(r"signature|[Ee]ncrypted.content|required (following|'reasoning') item"),
    "summaries": re.compile(r"reasoning.summar"),
    "caching": re.compile(r"cache_control|prompt_cache_key"),
    "usage": re.compile(r"stream_options"),
    "tools": re.compile(
        r"does not support tools|endpoints found that support tool use|enable-auto-tool-choice"
        r"|tools param requires --jinja|tool calling`? is not supported"
    ),
}
EFFORT_REFUSAL = re.compile(r"reasoning|thinking|effort", re.IGNORECASE)

# Takes a path and a body, and feeds the reply's events to the decoder.
Send = Callable[[str, bytes, Decoder], Awaitable[None]]


async def call(
    endpoint: Endpoint, request: Request, sink: Sink, send: Send, objects: ObjectSource
) -> Reply:
    """If the server refuses a part that the request can do without, ask again without it."""
    wire, asked = WIRE_APIS[endpoint.provider.api], endpoint
    body = await _body(asked, request, objects)
    while True:
        try:
            reply = await _attempt(endpoint, request, partial(send, wire.PATH, body), sink)
            break
        except ModelError as error:
            for extra in _named_in(error, request):
                plainer = with_fields(asked, omitted=asked.omitted | {extra})
                if (plainer_body := await _body(plainer, request, objects)) != body:
                    asked, body = plainer, plainer_body
                    sink.reset()
                    break
            else:
                raise
    if asked is not endpoint:
        # That it worked proves the cause. Stale reasoning is the fault of one session only.
        endpoint.omitted |= asked.omitted - {"replay"}
    return reply


async def _attempt(
    endpoint: Endpoint, request: Request, send: Callable[[Decoder], Awaitable[None]], sink: Sink
) -> Reply:
    decoder = WIRE_APIS[endpoint.provider.api].Decoder(sink)
    try:
        await send(decoder)
        return _completed(_checked(decoder.reply(), endpoint), endpoint, request)
    except (ModelError, asyncio.CancelledError):
        if usage := decoder.usage_so_far(_estimated(endpoint, request)):
            request.on_lost(_completed(Reply(usage=usage), endpoint, request))
        raise


def _estimated(endpoint: Endpoint, request: Request) -> Usage:
    """A provider that used its cache for the last request has all of that request in it now."""
    _, last = request.context.counted_by(endpoint.name)
    tokens = request.tokens(with_tools=endpoint.calls_tools)
    return Usage(input=tokens, cached=last.input if last.cached else 0)


async def _body(endpoint: Endpoint, request: Request, objects: ObjectSource) -> bytes:
    wire = WIRE_APIS[endpoint.provider.api]
    encoded = await encoding.encode(endpoint, request, wire.encode_entry, objects)
    return encoding.dump(wire.body(endpoint, request, encoded))


def _named_in(error: ModelError, request: Request) -> list[Extra]:
    if error.kind != "request":
        return []
    named = [extra for extra, pattern in REFUSALS.items() if pattern.search(str(error))]
    if request.effort and EFFORT_REFUSAL.search(str(error)):
        named.append(request.effort)
    return named


def _checked(reply: Reply, endpoint: Endpoint) -> Reply:
    if endpoint.facts.truncates and reply.usage:
        truncation.check_count(endpoint, reply.usage.input)  # in case it could not be asked
    if not (reply.text.strip() or reply.calls or reply.cut):
        raise ModelError("transient", "sent an empty reply.")
    if len(reply.text) + len(reply.thinking) > limits.REPLY_CHARACTERS:
        raise ModelError("request", f"sent over {limits.REPLY_CHARACTERS:,} characters.")
    return reply


def _completed(reply: Reply, endpoint: Endpoint, request: Request) -> Reply:
    usage, provider = reply.usage, endpoint.provider
    if usage and usage.cost is None and provider.prices:
        usage = replace(usage, cost=prices.cost(provider.prices, endpoint.model, usage))
    elif usage and provider.is_embedded:
        usage = replace(usage, cost=0.0)
    replay = reply.replay and [encoding.replay_scope(endpoint, request), reply.replay]
    return replace(reply, model=endpoint.name, usage=usage, replay=replay)
