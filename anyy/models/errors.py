"""Sort a provider's error into one that a retry may cure and those that it cannot."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import orjson

from anyy.conversation.replies import ErrorKind, ModelError
from anyy.models.providers import Provider
from anyy.profile.paths import ProfilePaths

MAX_MESSAGE = 700

OVERFLOW = re.compile(
    r"context_length_exceeded|exceeds the context window|prompt is too long|request_too_large"
    r"|model_context_window_exceeded|input token count.{0,40}exceeds the maximum"
    r"|maximum context length is|reduce the length of the messages|exceed_context_size_error"
    r"|too large for model with \d+ maximum context|maximum prompt length is"
    r"|greater than the context length|when context the overflows",
    re.IGNORECASE,
)
WINDOW = re.compile(
    r'(?:"n_ctx":|maximum (?:context|prompt) length is |tokens > |tokens allowed \()(\d{3,9})'
)

# Gemini and xAI answer a bad key with 400.
BAD_KEY = re.compile(r"API_KEY_INVALID|pass a valid API key|Incorrect API key provided")

# Codes only. The words "quota" and "billing" also appear in limits that last a minute.
SPENT = re.compile(
    r'"(?:insufficient_quota|credit_balance_exhausted|billing_not_active'
    r'|\w+_spend_limit_(?:exceeded|reached))"|"quotaId":"[^"]*PerDay|limit: 0\b(?!\.\d)'
)
RETRY_DELAY = re.compile(r'"retryDelay":"(\d+(?:\.\d+)?)s"')

# Bad requests that local servers answer with a 500.
HOPELESS = re.compile(
    r"Failed to parse tool call arguments|image input is not supported|required for image input"
)

NO_SUCH_MODEL = re.compile(r"answered 404: .*\bmodel\b", re.IGNORECASE)

STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "invalid_prompt": 400,
    "invalid_image": 400,
}


def from_response(status: int, headers: Mapping[str, str], body: bytes) -> ModelError:
    try:
        payload = orjson.loads(body)
    except orjson.JSONDecodeError:
        payload = body.decode(errors="replace")
    return _classify(status, headers, payload, f"answered {status}")


def from_event(payload: Any) -> ModelError:
    """For an error inside a stream whose status was 200."""
    error = _error_in(payload)
    status = 500
    if isinstance(error, dict):
        code = str(error.get("code"))
        named = STATUS_OF_TYPE.get(code) or STATUS_OF_TYPE.get(str(error.get("type")), status)
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else named
    return _classify(status, {}, payload, "broke off with an error")


def described(error: ModelError, name: str, provider: Provider) -> str:
    """A server's message may quote the key."""
    message = f"{name} {error}"
    if provider.key:
        message = message.replace(provider.key, "[key]")
    return message if len(message) <= MAX_MESSAGE else message[:MAX_MESSAGE] + "…"


def explained(error: ModelError, name: str, provider: Provider, paths: ProfilePaths) -> ModelError:
    """The error as the user reads it: with the model's name and the next step."""
    message = described(error, name, provider)
    if error.kind == "key" and provider.key_variable:
        setup = paths.command(f"setup --provider {provider.name}")
        message += f" Run `{setup}`, or set {provider.key_variable} in {paths.keys}."
    elif error.kind == "key":
        message += f" Set `api_key_env` under [providers.{provider.name}] in {paths.config}."
    elif error.kind == "quota":
        message += " Add credit with the provider, or choose another model."
    elif error.kind == "request" and NO_SUCH_MODEL.search(message):
        message += f" See `{paths.command(f'models {provider.name}')}` for the names."
    return ModelError(error.kind, message, retry_after=error.retry_after, window=error.window)


def _classify(status: int, headers: Mapping[str, str], payload: Any, what: str) -> ModelError:
    text = orjson.dumps(payload).decode()
    retry_after = _retry_after(headers, text)
    kind = _kind(status, text, retry_after)
    if kind in ("transient", "request") and (told := headers.get("x-should-retry")):
        kind = "transient" if told == "true" else "request"
    error = _error_in(payload)
    said = error.get("message") or text if isinstance(error, dict) else error
    message = " ".join(str(said).split()) or "no reason given"
    window = WINDOW.search(text) if kind == "overflow" else None
    return ModelError(
        kind,
        f"{what}: {message.rstrip('.')}.",
        retry_after=retry_after,
        window=int(window[1]) if window else None,
    )


def _kind(status: int, text: str, retry_after: float | None) -> ErrorKind:
    if status in (401, 403) or BAD_KEY.search(text):
        return "key"
    if SPENT.search(text) or (status == 402 and retry_after is None):
        return "quota"
    if status == 429 or "rate_limit_exceeded" in text:
        return "transient"
    if OVERFLOW.search(text):
        return "overflow"
    if (status in (402, 408, 409) or status >= 500) and not HOPELESS.search(text):
        return "transient"
    return "request"


def _error_in(payload: Any) -> Any:
    if isinstance(payload, list) and payload:
        payload = payload[0]
    return payload.get("error") or payload if isinstance(payload, dict) else payload


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    seconds = math.nan
    with suppress(ValueError):
        if milliseconds := headers.get("retry-after-ms"):
            seconds = float(milliseconds) / 1000
        elif (value := headers.get("retry-after", "")) and value[0].isalpha():
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        elif value:
            seconds = float(value)
        elif delay := RETRY_DELAY.search(text):
            seconds = float(delay[1])
    return max(seconds, 0) if math.isfinite(seconds) else None
