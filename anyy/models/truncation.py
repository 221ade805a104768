"""Ollama cuts a request that is too long, and answers as if it had not. This finds out first."""

import secrets
from contextlib import suppress
from dataclasses import replace

import orjson

from anyy.conversation.replies import ModelError
from anyy.models import encoding, openai_chat
from anyy.models.encoding import ObjectSource
from anyy.models.endpoint import Endpoint
from anyy.models.request import Request
from anyy.models.transport import Transport

# It drops the oldest messages first, so these are lost before any of the conversation is.
MARK = secrets.token_hex(4)
MARKED_EXCHANGE = [
    orjson.dumps({"role": "user", "content": MARK}),
    orjson.dumps({"role": "assistant", "content": "OK"}),
]
RENDER_ONLY = {"_debug_render_only": True, "stream": False, "max_tokens": 1}


async def check_request(
    endpoint: Endpoint, request: Request, transport: Transport, objects: ObjectSource
) -> None:
    """An estimate misses dense text, so the server is asked what it would give the model."""
    tokens = request.tokens(with_tools=endpoint.calls_tools)
    check_count(endpoint, tokens)
    if not endpoint.facts.renders:
        return
    chat = replace(endpoint, provider=replace(endpoint.provider, api="openai-chat"))
    encoded = await encoding.encode(chat, request, openai_chat.encode_entry, objects)
    counted, _ = request.context.counted_by(endpoint.name)
    at_most = tokens + sum(map(len, encoded[counted:]))  # no token is under a byte
    if at_most >= _window(endpoint) and await _would_drop(chat, request, encoded, transport):
        raise _overflow(endpoint)


def check_count(endpoint: Endpoint, tokens: int) -> None:
    if tokens >= _window(endpoint):
        raise _overflow(endpoint)


async def _would_drop(
    chat: Endpoint, request: Request, encoded: list[bytes], transport: Transport
) -> bool:
    fields = openai_chat.body(chat, request, encoded)
    fields["messages"][1:1] = MARKED_EXCHANGE
    body = orjson.Fragment(encoding.dump({**fields, **RENDER_ONLY}))
    with suppress(ModelError):  # the request itself will meet the same error
        match await transport.fetch(chat.provider, openai_chat.PATH, body=body):
            case {"_debug_info": {"rendered_template": str(kept)}}:
                return MARK not in kept
    return False


def _window(endpoint: Endpoint) -> int:
    return endpoint.facts.window or endpoint.window


def _overflow(endpoint: Endpoint) -> ModelError:
    return ModelError(
        "overflow",
        f"was loaded with a window of {_window(endpoint):,} tokens, and would cut this request "
        "short. Send less, or load it with a larger one: for Ollama, start the server with a "
        "higher OLLAMA_CONTEXT_LENGTH.",
        window=endpoint.window,
    )
