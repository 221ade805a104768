"""Which answers of a server are retried, and after how long."""

import json
import time
from email.utils import formatdate

import pytest

from anyy.models.errors import from_response


def classify(status, error="no", headers=None):
    body = error if isinstance(error, list) else {"error": error}
    return from_response(status, headers or {}, json.dumps(body).encode())


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        *[(status, "no", "transient") for status in (408, 409, 429, 500, 503, 529)],
        *[(status, "no", "request") for status in (400, 404, 413, 422)],
        (401, "no", "key"),
        (403, "no", "key"),
        (400, [{"error": {"details": [{"reason": "API_KEY_INVALID"}]}}], "key"),
        (402, "no", "quota"),
        (429, {"type": "insufficient_quota"}, "quota"),
        (429, {"code": "credit_balance_exhausted"}, "quota"),
        (429, {"code": "billing_not_active"}, "quota"),
        (429, {"code": "project_spend_limit_exceeded"}, "quota"),
        (429, {"details": {"error_code": "enforced_spend_limit_reached"}}, "quota"),
        (429, [{"error": {"details": [{"quotaId": "RequestsPerDayPerModel"}]}}], "quota"),
        (429, "Quota exceeded, limit: 0, model: big", "quota"),
        (429, "Over your quota of this minute; see your billing page. limit: 10", "transient"),
        (413, {"message": "reduce your message size", "code": "rate_limit_exceeded"}, "transient"),
        (400, {"code": "context_length_exceeded"}, "overflow"),
        (400, "Your input exceeds the context window", "overflow"),
        (413, {"type": "request_too_large"}, "overflow"),
        (400, "Please reduce the length of the messages", "overflow"),
        (500, "Failed to parse tool call arguments as JSON", "request"),
        (500, "image input is not supported", "request"),
    ],
)
def test_kinds(status, error, kind):
    assert classify(status, error).kind == kind


@pytest.mark.parametrize(
    "error",
    [
        "prompt is too long: 9000 tokens > 8192 maximum",
        "This model's maximum context length is 8192 tokens",
        "The input token count (9000) exceeds the maximum number of tokens allowed (8192)",
        {"type": "exceed_context_size_error", "n_prompt_tokens": 9000, "n_ctx": 8192},
    ],
)
def test_an_overflow_gives_the_window(error):
    found = classify(400, error)
    assert (found.kind, found.window) == ("overflow", 8192)


def test_the_server_may_say_whether_to_retry():
    assert classify(500, headers={"x-should-retry": "false"}).kind == "request"
    assert classify(400, headers={"x-should-retry": "true"}).kind == "transient"
    assert classify(402, headers={"retry-after": "3"}).kind == "transient"


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "250", "retry-after": "9"}, 0.25),
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after": "-4"}, 0),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "1e999"}, None),
    ],
)
def test_delays(headers, seconds):
    assert classify(429, headers=headers).retry_after == seconds


def test_a_delay_may_be_a_date_or_stand_in_the_body():
    date = formatdate(time.time() + 3600, usegmt=True)
    assert 3500 < classify(429, headers={"retry-after": date}).retry_after <= 3600
    assert classify(429, [{"error": {"details": [{"retryDelay": "36s"}]}}]).retry_after == 36
