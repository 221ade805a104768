"""Tokens, cost, and the lists of models."""

import json
import socket
from datetime import date

import pytest

from anyy.conversation.errors import Invalid
from anyy.profile.settings import STARTER_MODEL
from tests.models import streams
from tests.models.streams import exchange, point, send

# 40 tokens at $2 a million, 60 cached at $0.50, and 7 out at $8.
GPT_COST = pytest.approx((40 * 2 + 60 * 0.5 + 7 * 8) / 1e6)


@pytest.fixture
def spent(anyy):
    point(anyy, "openai")
    priced, unpriced = anyy.session(model="openai/gpt-4.1", title="Priced"), anyy.session()
    exchange(priced)
    exchange(unpriced, "Unpriced")
    exchange(unpriced)
    return priced, unpriced


def test_each_reply_has_its_tokens_and_its_cost_if_known(anyy, spent):
    priced, unpriced = (session.entries()[-1]["usage"] for session in spent)
    assert (priced["input"], priced["cached"], priced["output"]) == (100, 60, 7)
    assert (priced["cost"], unpriced["cost"]) == (GPT_COST, None)


def test_writing_anthropic_s_cache_has_its_own_price(anyy, model):
    point(anyy, "anthropic")
    session = anyy.session(model="anthropic/claude-haiku-4-5")
    submission, events = session.submit("hi"), streams.anthropic("ok")
    events[0]["message"]["usage"]["cache_creation_input_tokens"] = 1_000
    send(model.next(), events)
    session.wait(submission)
    cost = (40 * 1 + 60 * 0.1 + 1_000 * 1.25 + 7 * 5) / 1e6
    assert session.entries()[-1]["usage"]["cost"] == pytest.approx(cost)


@pytest.mark.parametrize(("name", "cost"), [("gpt-4.1", GPT_COST), ("unheard-of", None)])
def test_any_provider_can_name_its_price_list(anyy, name, cost):
    anyy.configure(provider='prices = "openai"')
    exchange(session := anyy.session(model=f"test/{name}"))
    assert session.entries()[-1]["usage"]["cost"] == cost


def test_usage_adds_up_by_day_model_and_session(anyy, spent):
    rows = anyy.rpc("usage.list")["rows"]
    assert [(row["day"], row["model"], row["replies"], row["cost"]) for row in rows] == [
        (date.today().isoformat(), "test/m", 2, None),
        (date.today().isoformat(), "openai/gpt-4.1", 1, GPT_COST),
    ]
    (total,) = anyy.rpc("usage.list", by=[])["rows"]
    assert (total["input"], total["cost"], total["known_cost"]) == (300, None, GPT_COST)

    spent[1].rpc("delete")
    rows = anyy.rpc("usage.list", by=["session"])["rows"]
    assert [(row["session_id"], row["title"]) for row in rows] == [
        (None, "(deleted sessions)"),
        (spent[0].id, "Priced"),
    ]


def test_the_usage_command_never_shows_an_unknown_price_as_zero(anyy, spent):
    lines = anyy.run("usage", "--by", "model").stdout.splitlines()
    assert [line.split() for line in lines[1:]] == [
        ["test/m", "2", "200", "120", "14", "unknown"],
        ["openai/gpt-4.1", "1", "100", "60", "7", "$0.0002"],
        ["total", "3", "300", "180", "21", "$0.0002", "+", "unknown"],
    ]


def test_a_server_of_one_s_own_never_loads_the_price_list(profile, model, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    point(profile, "vllm")
    anyy = profile.start_process()
    exchange(anyy.session())
    exchange(anyy.session(model="vllm/gpt-oss-120b"))
    anyy.rpc("model.list")
    imports = (anyy.paths.logs / "start.log").read_text()
    assert "aiohttp" in imports and "genai_prices" not in imports


def test_models_are_listed_for_the_providers_that_are_set_up(anyy, model):
    rows = [{"id": "b", "context_length": 9_000}, {"id": "text-embedding-3"}, {"id": "a"}, "junk"]
    model.pages["/v1/models"] = {"data": rows}
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        gone = f'[providers.gone]\nbase_url = "http://127.0.0.1:{unused.getsockname()[1]}"'
        anyy.configure(f'[virtual_models.steady]\nmodels = ["test/a"]\n{gone}')
        found = anyy.rpc("model.list")
        printed = anyy.run("models")

    windows = {each["model"]: each["context_window"] for each in found["models"]}
    assert windows == dict.fromkeys(["steady", "test/m", "test/a", STARTER_MODEL]) | {
        "test/b": 9_000
    }
    problems = {each["name"]: each["problem"] for each in found["providers"]}
    assert [each["name"] for each in found["providers"] if each["ready"]] == ["test", "local"]
    assert "cannot be reached" in problems["gone"] and "not set up" in problems["ollama"]
    assert ["test/b", "9,000"] in map(str.split, printed.stdout.splitlines())
    assert "gone cannot be reached" in printed.stderr


def test_one_provider_can_be_listed(anyy):
    assert json.loads(anyy.run("models", "test", "--json").stdout)["providers"][0]["ready"]
    assert "has no key" in anyy.rpc("model.list", provider="xai")["providers"][0]["problem"]
    with pytest.raises(Invalid, match="Did you mean `ollama`"):
        anyy.rpc("model.list", provider="olama")


@pytest.mark.parametrize("api", ["anthropic", "openai-chat"])
def test_a_stopped_reply_is_not_priced_as_if_nothing_were_cached(anyy, model, api):
    streams.point(anyy, api)
    session = anyy.session(model=f"{api}/m", tools=[])
    streams.exchange(session)
    follower = session.follow()
    session.submit("again")
    call = model.next()
    call.raw(streams.sse(streams.events_for(call, "some text")[:-3]))
    follower.until_text("some text")
    session.rpc("abort")

    (used,) = anyy.rpc("usage.list")["rows"]
    assert used["replies"] == 2 and used["cached"] >= 2 * 60
