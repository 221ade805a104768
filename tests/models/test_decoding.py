"""The splitter and the decoders, without a network."""

import json
import random
from contextlib import suppress

import pytest

from anyy.conversation.entries import ToolCall, Usage
from anyy.conversation.replies import ModelError
from anyy.models.calling import WIRE_APIS
from anyy.models.sse import EventSplitter
from tests.models import streams
from tests.models.streams import DONE, chunk

APIS = list(streams.BY_API)
PIECES = ["a", " ", "\n", "\n\n", "data: ", "é", "東京", "🙂", '"', "\\", "\r", "[DONE]", "event:"]


class Heard:
    def __init__(self):
        self.said, self.thought = "", ""

    def text(self, text):
        self.said += text

    def thinking(self, text):
        self.thought += text


def decode(api, reads):
    heard, splitter = Heard(), EventSplitter()
    decoder = WIRE_APIS[api].Decoder(heard)
    for read in reads:
        decoder.feed(splitter.feed(read))
    if not decoder.is_done:
        decoder.feed(splitter.finish())
    reply = decoder.reply()
    assert (heard.said, heard.thought) == (reply.text, reply.thinking)
    return reply


def chat(*events, reason="stop"):
    return decode("openai-chat", [streams.sse([*events, chunk(reason), DONE])])


def cut_up(data, chance):
    cuts = sorted(chance.sample(range(1, len(data)), chance.randrange(min(len(data), 60))))
    return [data[start:end] for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True)]


def some_text(chance):
    return "".join(chance.choices(PIECES, k=chance.randrange(1, 12)))


def some_reply(chance):
    calls = [(f"c{n}", "read", {"path": some_text(chance)}) for n in range(chance.randrange(3))]
    return {"text": some_text(chance), "thinking": some_text(chance), "calls": calls}


def framed(payloads, chance):
    """The events in any of the ways that the standard allows."""
    lines = []
    for payload in payloads:
        lines += chance.choice([[], [], [b": keep-alive", b""], [b"id: 7"], [b"retry: 1"]])
        lines += chance.choice([[], [b"event: named"]])
        lines += [chance.choice([b"data: ", b"data:"]) + line for line in payload.split(b"\n")]
        lines += [b""] * chance.choice([1, 1, 2])
    ending = chance.choice([b"\n", b"\r\n", b"\r"])
    data = chance.choice([b"", b"\xef\xbb\xbf"]) + ending.join(lines) + ending
    return chance.choice([data, data.rstrip(b"\r\n")])


def test_the_splitter_finds_the_same_events_however_they_are_framed_and_read():
    for seed in range(1500):
        chance = random.Random(seed)
        payloads = [
            json.dumps([some_text(chance)], indent=chance.choice([None, 0]), ensure_ascii=False)
            for _ in range(chance.randrange(1, 6))
        ]
        payloads = [payload.encode() for payload in payloads]
        splitter = EventSplitter()
        reads = cut_up(framed(payloads, chance), chance)
        found = [event for read in reads for event in splitter.feed(read)] + splitter.finish()
        assert found == payloads, f"seed {seed}"


def test_an_endless_event_is_refused():
    splitter = EventSplitter()
    with pytest.raises(ModelError, match="over 32 MB"):
        for _ in range(33):
            splitter.feed(b"x" * 2**20)


@pytest.mark.parametrize("api", APIS)
def test_a_reply_is_the_same_however_it_is_read(api):
    for seed in range(150):
        chance = random.Random(seed)
        sent = some_reply(chance)
        reply = decode(api, cut_up(streams.sse(streams.BY_API[api](**sent)), chance))
        calls = [(call.id, call.name, json.loads(call.arguments)) for call in reply.calls]
        assert {"text": reply.text, "thinking": reply.thinking, "calls": calls} == sent, seed
        assert reply.usage == Usage(input=100, output=7, cached=60)


@pytest.mark.parametrize("api", APIS)
def test_a_stream_that_ends_early_is_never_a_shorter_reply(api):
    data = streams.sse(streams.BY_API[api](**some_reply(random.Random(5))))
    whole, failures = decode(api, [data]), 0
    for length in range(len(data)):
        try:
            reply = decode(api, [data[:length]])
        except ModelError as error:
            assert error.kind == "transient"
            failures += 1
        else:
            assert (reply.text, reply.calls) == (whole.text, whole.calls)
    assert failures > len(data) * 0.8


def mangled(value, chance):
    if chance.random() < 0.04:
        return chance.choice([None, 3, -1.5, 1e300, True, "x", [], [1], [{}], {}, {"type": 1}])
    if isinstance(value, dict):
        return {key: mangled(item, chance) for key, item in value.items() if chance.random() > 0.02}
    return [mangled(item, chance) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("api", APIS)
def test_events_of_any_shape_give_a_well_typed_reply_or_a_model_error(api):
    replies = 0
    for seed in range(1500):
        chance = random.Random(seed)
        events = streams.BY_API[api](**some_reply(chance))
        events = [mangled(each, chance) if chance.random() < 0.4 else each for each in events]
        with suppress(ModelError):
            reply = decode(api, [streams.sse(events, named=False)])
            texts = [text for call in reply.calls for text in (call.id, call.name, call.arguments)]
            assert all(type(text) is str for text in texts), f"seed {seed}"
            replies += 1
    assert 100 < replies < 1400


def fragment(index=None, id=None, name=None, arguments=None):
    call = {"index": index, "id": id, "function": {"name": name, "arguments": arguments}}
    return chunk(tool_calls=[call])


A, B = '{"a":1}', '{"b":2}'


@pytest.mark.parametrize(
    "fragments",
    [
        pytest.param([(0, "1", "f", A), (1, "2", "g", B)], id="whole"),
        pytest.param(
            [(0, "1", "f", A[:3]), (1, "2", "g", B[:3]), (0, "", "", A[3:]), (1, "", "", B[3:])],
            id="interleaved",
        ),
        pytest.param(
            [(None, "1", "f", A[:3]), (None, None, None, A[3:]), (None, "2", "g", B)], id="no index"
        ),
        pytest.param(
            [(0, "1", "f", A), (0, "2", "g", B[:3]), (0, "", "", B[3:])], id="index reused"
        ),
        pytest.param(
            [(0, "1", "f", A[:3]), (0, "1", "f", A[3:]), (1, "2", "g", B)],
            id="id and name repeated",
        ),
        pytest.param(
            [(0, "1", None, A[:3]), (0, None, "f", A[3:]), (1, "2", "g", B)], id="late name"
        ),
        pytest.param([(0, "1", "f", {"a": 1}), (1, "2", "g", {"b": 2})], id="objects"),
    ],
)
def test_call_fragments_are_joined(fragments):
    reply = chat(*(fragment(*each) for each in fragments))
    assert reply.calls == (ToolCall("1", "f", A), ToolCall("2", "g", B))


def test_calls_without_ids_or_arguments_stay_apart():
    reply = chat(fragment(0, "", "f", A), fragment(0, "", "f", B), fragment(1, "", "g"))
    assert [call.arguments for call in reply.calls] == [A, B, "{}"]


@pytest.mark.parametrize(
    "delta",
    [
        {"reasoning": "hm"},
        {"reasoning_content": "hm"},
        {"reasoning": "hm", "reasoning_content": "hm"},
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}]},
    ],
)
def test_thinking_is_found_under_each_name(delta):
    reply = chat(chunk(**delta), chunk(content="yes"))
    assert (reply.thinking, reply.text) == ("hm", "yes")


TOKENS = {"prompt_tokens": 9, "completion_tokens": 2}


@pytest.mark.parametrize(
    ("event", "usage"),
    [
        ({"x_groq": {"usage": TOKENS}}, Usage(9, 2)),
        ({"usage": {**TOKENS, "total_tokens": 41}}, Usage(9, 32)),
        ({"usage": {**TOKENS, "prompt_cache_hit_tokens": 4}}, Usage(9, 2, cached=4)),
        ({"usage": {**TOKENS, "cost": 0.25}}, Usage(9, 2, cost=0.25)),
        ({"usage": None}, None),
    ],
)
def test_usage_is_found_in_each_place(event, usage):
    assert chat(chunk(content="x"), event).usage == usage


@pytest.mark.parametrize(
    ("api", "data", "kind"),
    [
        ("openai-chat", {"error": {"message": "boom"}}, "transient"),
        ("openai-chat", {"error": "boom"}, "transient"),
        ("openai-chat", {"error": {"message": "boom", "code": 400}}, "request"),
        ("openai-chat", {"x_groq": {"error": "boom"}}, "transient"),
        ("openai-chat", {"choices": [{"finish_reason": "error", "error": "boom"}]}, "transient"),
        ("openai-chat", [{"error": {"message": "boom", "code": 503}}], "transient"),
        ("openai-responses", {"type": "error", "message": "boom"}, "transient"),
        ("openai-responses", {"error": {"message": "boom", "code": "invalid_prompt"}}, "request"),
        (
            "openai-responses",
            {
                "type": "response.failed",
                "response": {"error": {"code": "context_length_exceeded", "message": "boom"}},
            },
            "overflow",
        ),
        (
            "anthropic",
            {"type": "error", "error": {"type": "overloaded_error", "message": "boom"}},
            "transient",
        ),
    ],
)
@pytest.mark.parametrize("form", ["data: {}\n\n", "{}"], ids=["event", "bare"])
def test_an_error_under_status_200_is_an_error(api, data, kind, form):
    start = streams.sse(streams.BY_API[api]("some text")[:2])
    with pytest.raises(ModelError, match="broke off with an error: boom") as caught:
        decode(
            api, [start, form.format(json.dumps(data, indent=2 if form == "{}" else None)).encode()]
        )
    assert caught.value.kind == kind


@pytest.mark.parametrize(
    ("api", "events", "kind"),
    [
        ("openai-chat", [chunk("content_filter", content="x"), DONE], "request"),
        ("anthropic", streams.anthropic("x", reason="refusal"), "request"),
        ("anthropic", streams.anthropic("x", reason="model_context_window_exceeded"), "overflow"),
    ],
)
def test_a_reply_that_the_server_stopped_is_no_answer(api, events, kind):
    with pytest.raises(ModelError) as caught:
        decode(api, [streams.sse(events)])
    assert caught.value.kind == kind
