"""What each wire API sends, through a real gateway."""

import base64
import io
import itertools
import json

import pytest
from PIL import Image

from tests.models import streams
from tests.models.sdk_types import check_request
from tests.models.streams import SIGNATURE, answer, exchange, point

APIS = list(streams.BY_API)
READS = [("call_a", "read", {"path": "a.txt"}), ("call_b", "read", {"path": "dot.png"})]


@pytest.fixture
def png(anyy):
    file = io.BytesIO()
    Image.new("RGB", (4, 4), "red").save(file, "PNG")
    (anyy.paths.workspace / "dot.png").write_bytes(file.getvalue())
    (anyy.paths.workspace / "a.txt").write_text("alpha")
    data = base64.b64encode(file.getvalue()).decode()
    return {"name": "dot.png", "media_type": "image/png", "data": data}


@pytest.fixture
def anyy(anyy):
    point(anyy, *APIS)
    return anyy


def sent(call):
    return json.dumps(call.body)


@pytest.mark.parametrize("api", APIS)
def test_text_thinking_images_and_tools(anyy, model, png, api):
    session = anyy.session(model=f"{api}/m", effort="low")
    follower = session.follow()
    submission = session.submit("Look", attachments=[png])
    first = answer(model.next(), "Reading.", thinking="Two files.", calls=READS[:1])
    second = answer(model.next(), "It says alpha.")

    assert session.wait(submission)["answer"] == "It says alpha."
    assert follower.next("thinking")["text"] == "Two files."
    assert png["data"] in sent(first) and '"read"' in json.dumps(first.body["tools"])
    assert "alpha" in sent(second)
    if api == "openai-chat":  # sent back only to a server that itself goes beyond OpenAI's types
        assert second.messages[2].pop("reasoning_content") == "Two files."
    check_request(first)
    check_request(second)


@pytest.mark.parametrize(("before", "after"), list(itertools.permutations(APIS, 2)))
def test_the_provider_can_change_in_the_middle_of_tool_use(anyy, model, png, before, after):
    session = anyy.session(model=f"{before}/m", effort="high")
    submission = session.submit("Look")
    call = model.next()
    session.rpc("model.set", model=f"{after}/m")
    session.steer("and be brief")
    odd_call = ("an id: much too long for some providers to accept", "no.such tool", "no object")
    answer(call, " ", thinking="Private.", calls=[*READS, odd_call])
    following = answer(model.next())

    assert session.wait(submission)["outcome"] == "completed"
    check_request(following)
    assert "alpha" in sent(following) and "and be brief" in sent(following)
    assert "iVBOR" in sent(following), "the image that the tool read"
    assert SIGNATURE not in sent(following) and "Private" not in sent(following)
    replied = [entry["model"] for entry in session.entries() if entry["kind"] == "assistant"]
    assert replied == [f"{before}/m", f"{after}/m"]


@pytest.mark.parametrize("api", APIS)
def test_calls_in_a_reply_that_was_cut_are_not_run(anyy, model, png, api):
    session = anyy.session(model=f"{api}/m")
    submission = session.submit("Look")
    answer(model.next(), "Let me", thinking="Hm.", calls=READS, cut=True)
    result = session.wait(submission)

    assert (result["outcome"], result["answer"]) == ("failed", "Let me")
    check_request(following := exchange(session))
    assert "call_a" not in sent(following)


def test_responses_stores_nothing_and_replays_reasoning_after_a_restart(anyy, model, png):
    session = anyy.session(model="openai-responses/m", effort="medium")
    submission = session.submit("Look")
    first = answer(model.next(), "Reading.", thinking="Hm.", calls=READS[:1])
    answer(model.next())
    session.wait(submission)
    anyy.restart()
    _, reasoning, message, call, *_ = exchange(session).body["input"]

    assert first.body["store"] is False and first.body["prompt_cache_key"] == session.id
    assert first.body["reasoning"] == {"effort": "medium", "summary": "auto"}
    assert (reasoning["encrypted_content"], message["phase"]) == (SIGNATURE, "commentary")
    assert (call["id"], call["call_id"], call["name"]) == ("fc", "call_a", "read")


def test_anthropic_gets_its_thinking_back_unchanged_and_is_asked_to_cache(anyy, model, png):
    session = anyy.session(model="anthropic/claude-x")
    submission = session.submit("Look")
    answer(model.next(), "Reading.", thinking="Hm.", calls=READS[:1])
    call = answer(model.next())
    session.wait(submission)

    assert call.messages[1]["content"] == [
        {"type": "thinking", "thinking": "Hm.", "signature": SIGNATURE},
        {"type": "redacted_thinking", "data": "aGlkZGVu"},
        {"type": "text", "text": "Reading."},
        {"type": "tool_use", "id": "call_a", "name": "read", "input": {"path": "a.txt"}},
    ]
    assert call.body["cache_control"] == call.body["system"][0]["cache_control"]
    assert call.headers["anthropic-version"]
    anyy.restart()
    assert exchange(session).messages[:2] == call.messages[:2]


def test_anthropic_gets_no_thinking_from_before_a_change_of_its_prefix(anyy):
    session = anyy.session(model="anthropic/claude-x")
    exchange(session, thinking="Early.")
    session.rpc("tools.configure", tools=["read"])
    assert "Early." not in sent(exchange(session, thinking="Late."))

    following = sent(exchange(session))
    assert "Late." in following and "Early." not in following


def test_anthropic_gets_no_thinking_from_before_a_compaction(anyy, model):
    session = anyy.session(model="anthropic/claude-x")
    exchange(session, "word " * 30_000)
    exchange(session, reply="Kept.", thinking="Early.")
    model.script = lambda call: answer(call, "Notes.")
    session.rpc("compact")
    model.script = None

    check_request(call := exchange(session))
    assert "Notes." in sent(call) and "Kept." in sent(call) and "Early." not in sent(call)


@pytest.mark.parametrize(
    ("api", "complaint"),
    [
        ("anthropic", "Invalid `signature` in `thinking` block"),
        ("openai-responses", "The encrypted content could not be verified"),
    ],
)
def test_reasoning_that_is_refused_is_left_out(anyy, model, api, complaint):
    session = anyy.session(model=f"{api}/m")
    exchange(session, thinking="Hm.")
    submission = session.submit("more")
    model.next().fail(400, {"error": {"message": complaint}})

    assert SIGNATURE not in sent(answer(model.next()))
    assert session.wait(submission)["outcome"] == "completed"


@pytest.mark.parametrize("api", APIS)
def test_a_refused_image_does_not_fail_later_turns(anyy, model, png, api):
    session = anyy.session(model=f"{api}/m")
    submission = session.submit("", attachments=[png])
    model.next().fail(400, {"error": {"message": "This model is blind"}})
    assert "blind" in session.wait(submission)["error"]

    check_request(call := exchange(session))
    assert png["data"] not in sent(call) and "dot.png" in sent(call)
    session.rpc("model.set", model=f"{api}/sighted")
    assert png["data"] in sent(exchange(session))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda body: body.update(temperatur=1),
        lambda body: body.pop("stream"),
        lambda body: body["tools"][0].update(colour="red"),
    ],
)
def test_the_check_against_the_sdks_can_fail(anyy, spoil):
    for api in APIS:
        call = exchange(anyy.session(model=f"{api}/m"))
        spoil(call.body)
        with pytest.raises(AssertionError, match="has or lacks"):
            check_request(call)
