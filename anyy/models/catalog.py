"""Asking a server which models it has, and what one of them can do."""

import math
import re
import time
from dataclasses import replace
from typing import Any

from anyy.conversation.replies import ModelError
from anyy.conversation.tokens import UNKNOWN_WINDOW
from anyy.models import prices
from anyy.models.endpoint import Endpoint, Extra, Facts
from anyy.models.presets import CUSTOM, LEVELS, PRESETS
from anyy.models.providers import Provider
from anyy.models.transport import Transport, Unreachable

HOSTED_WINDOW = 128_000  # a hosted provider reports an overflow, so a guess may be high
SMALLEST_OLLAMA_WINDOW = 4_096
LOOKUP_S = 5
FRESH_S = 30  # a server of one's own can be started again with another window
CUSTOM_FRESH_S = 600  # it may be far away, with a long list

WINDOW_FIELDS = (
    "loaded_context_length",  # LM Studio
    "meta.n_ctx",  # llama.cpp
    "max_model_len",  # vLLM
    "max_input_tokens",  # Anthropic
    "context_length",  # OpenRouter
    "context_window",  # Groq
    "max_context_length",  # Mistral
)
NOT_FOR_CHAT = re.compile(
    r"embed|rerank|moderation|\btts\b|whisper|transcribe|realtime|dall-e|gpt-image|imagen|\bveo\b"
    r"|\bsora\b|\bocr\b"
)


async def listing(provider: Provider, transport: Transport) -> dict[str, Facts]:
    """The provider's chat models by name, the newest first."""
    _require_key(provider)
    path = "/api/v0/models" if provider.preset is PRESETS["lmstudio"] else "/models"
    query = {"limit": "1000"} if provider.api == "anthropic" else None
    page = await transport.fetch(provider, path, query=query, within_s=LOOKUP_S)
    rows = sorted(_rows(page, "data"), key=lambda row: -(_count(row.get("created")) or 0))
    return {
        name.removeprefix("models/"): _facts(row)
        for row in rows
        if isinstance(name := row.get("id"), str) and not NOT_FOR_CHAT.search(name)
    }


async def look_up(name: str, provider: Provider, model: str, transport: Transport) -> Endpoint:
    """Raises ModelError if the model cannot be called. A server need not describe its models."""
    _require_key(provider)
    facts, good_for = Facts(), math.inf
    if provider.preset is not PRESETS["ollama"]:
        try:
            facts = await _listed_facts(provider, model, transport)
        except Unreachable:
            raise
        except ModelError as error:
            good_for = FRESH_S if error.kind == "transient" else good_for
    elif await _answers_as_ollama(provider, transport):
        facts = await _ollama_facts(provider, model, transport)
    else:  # a proxy in front of it may pass only /v1
        facts = Facts(provider.table.context_window or SMALLEST_OLLAMA_WINDOW, truncates=True)
    if facts.window and not provider.preset.is_hosted:
        good_for = FRESH_S if facts.truncates or provider.preset is not CUSTOM else CUSTOM_FRESH_S
    if provider.prices:
        priced = await prices.windows(provider.prices, [model])
        facts = replace(facts, window=facts.window or priced.get(model))
    endpoint = endpoint_with(name, provider, model, facts)
    endpoint.good_until = time.monotonic() + good_for
    return endpoint


def endpoint_with(name: str, provider: Provider, model: str, facts: Facts) -> Endpoint:
    preset, table = provider.preset, provider.table
    if facts.reasons is None and preset.without_reasoning:
        facts = replace(facts, reasons=not re.search(preset.without_reasoning, model))
    guess = HOSTED_WINDOW if preset.is_hosted else UNKNOWN_WINDOW
    window = table.context_window or facts.window or guess
    if facts.truncates and facts.window:
        window = min(window, facts.window)
    omitted: set[Extra] = set(LEVELS) if facts.reasons is False else set()
    if facts.calls_tools is False or not table.tools:
        omitted.add("tools")
    return Endpoint(name, provider, model, facts, window, omitted)


def _require_key(provider: Provider) -> None:
    if provider.lacks_key:
        raise ModelError("key", "has no key.")


async def _listed_facts(provider: Provider, model: str, transport: Transport) -> Facts:
    listed = await listing(provider, transport)
    aliases = (facts for name, facts in listed.items() if _is_called(name, model))
    facts = listed.get(model) or next(aliases, None)
    if facts is None:  # llama.cpp answers to any name
        return Facts(window=listed.popitem()[1].window) if len(listed) == 1 else Facts()
    may_be_ollama = provider.preset is CUSTOM and not facts.window
    if may_be_ollama and await _answers_as_ollama(provider, transport):
        return await _ollama_facts(provider, model, transport)
    return facts


async def _answers_as_ollama(provider: Provider, transport: Transport) -> bool:
    try:
        page = await transport.fetch(provider, "/api/ps", within_s=LOOKUP_S)
    except Unreachable:
        raise
    except ModelError:
        return False
    return isinstance(_field(page, "models"), list)


async def _ollama_facts(provider: Provider, model: str, transport: Transport) -> Facts:
    """Ollama settles a model's window only as it loads it, which an empty prompt makes it do."""
    shown = await transport.fetch(provider, "/api/show", body={"model": model})
    can = _field(shown, "capabilities")
    facts = Facts(calls_tools=_has(can, "tools"), reasons=_has(can, "thinking"))
    if _field(shown, "remote_host"):
        return replace(facts, window=HOSTED_WINDOW)
    await transport.fetch(provider, "/api/generate", body={"model": model})
    loaded = _rows(await transport.fetch(provider, "/api/ps"), "models")
    mine = (row for row in loaded if _is_called(str(row.get("name")), model))
    window = _count(next(mine, {}).get("context_length"))
    return replace(facts, window=window, truncates=True, renders=True)


def _facts(row: dict[str, Any]) -> Facts:
    windows = (_count(_field(row, path)) for path in WINDOW_FIELDS)
    parameters, types = row.get("supported_parameters"), _field(row, "capabilities.thinking.types")
    return Facts(
        window=next(filter(None, windows), None),
        max_output=_count(row.get("max_tokens")),
        calls_tools=_answer(
            _has(parameters, "tools"), _field(row, "capabilities.function_calling")
        ),
        reasons=_answer(
            _has(parameters, "reasoning"),
            _field(row, "capabilities.reasoning"),
            _field(row, "capabilities.thinking.supported"),
        ),
        thinking_types=(
            frozenset(name for name, kind in types.items() if _field(kind, "supported"))
            if isinstance(types, dict)
            else None
        ),
    )


def _is_called(listed: str, model: str) -> bool:
    """A name may leave out Anthropic's date and Ollama's default tag."""
    return bool(re.fullmatch(rf"{re.escape(model)}(-\d{{8}}|:latest)?", listed, re.IGNORECASE))


def _rows(page: Any, key: str) -> list[dict[str, Any]]:
    rows = page.get(key) if isinstance(page, dict) else page
    return [row for row in rows if isinstance(row, dict)] if isinstance(rows, list) else []


def _field(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _count(value: Any) -> int | None:
    return value if type(value) is int and value > 0 else None


def _has(items: Any, item: str) -> bool | None:
    return item in items if isinstance(items, list) else None


def _answer(*values: Any) -> bool | None:
    return next((value for value in values if isinstance(value, bool)), None)
