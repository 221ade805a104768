"""Presets: their keys, efforts, quirks and windows."""

import json
import re

import pytest

from anyy.conversation.errors import Invalid
from anyy.models import providers
from anyy.models.presets import PRESETS
from anyy.models.proxies import proxy_for
from anyy.profile.profile import Profile
from anyy.profile.settings.models import ProviderSettings
from tests.models import streams
from tests.models.sdk_types import check_request
from tests.models.streams import DONE, answer, chunk, exchange, point, send

HOSTED = [name for name, preset in PRESETS.items() if preset.is_hosted]
EFFORT_FIELDS = (
    "reasoning",
    "reasoning_effort",
    "thinking",
    "output_config",
    "chat_template_kwargs",
)
LOOK = [("call_from_elsewhere", "read", {"path": "missing.txt"})]


def effort_in(call):
    return {name: call.body[name] for name in EFFORT_FIELDS if name in call.body}


def test_a_preset_needs_only_its_key(profile, monkeypatch):
    for name in HOSTED:
        monkeypatch.setenv(f"{name.upper()}_API_KEY", f"key-of-{name}")
    for name in HOSTED:
        provider = providers.find(name, Profile(profile.paths))
        assert provider.base_url.startswith("https://")
        assert re.findall(r"key-of-(\w+)", str(provider.headers)) == [name]
    assert len(providers.key_variables(Profile(profile.paths).settings)) == len(HOSTED)


@pytest.mark.parametrize(
    ("name", "base_url", "variable"),
    [
        ("openai", "https://API.openai.com:443/v2", "OPENAI_API_KEY"),
        ("openai", "http://api.openai.com/v1", None),
        ("openai", "https://api.openai.com.example/v1", None),
        ("openai", "https://api.openai.com@example.org/v1", None),
        ("openai", "https://api.x.ai/v1", None),
        ("mine", "https://api.openai.com/v1", None),
    ],
)
def test_a_preset_keeps_its_key_only_at_its_own_host(name, base_url, variable):
    assert providers.describe(name, ProviderSettings(base_url=base_url)).key_variable == variable


@pytest.mark.parametrize("name", ["openai", "anthropic", "groq"])
def test_a_preset_that_is_pointed_elsewhere_gets_only_a_key_named_for_it(anyy, name):
    anyy.paths.keys.write_text(f"{name.upper()}_API_KEY=sk-home\nAWAY=sk-away\n")
    point(anyy, name)
    session = anyy.session(model=f"{name}/m")
    assert "sk-" not in str(exchange(session).headers)

    point(anyy, name, table='api_key_env = "AWAY"')
    assert re.findall(r"sk-\w+", str(exchange(session).headers)) == ["sk-away"]


def test_a_preset_without_its_key_says_how_to_give_one(anyy):
    session = anyy.session(model="OpenAI/gpt-x")
    error = session.wait(session.submit("hi"))["error"]
    assert "has no key. Run `anyy setup --provider openai`, or set OPENAI_API_KEY" in error


@pytest.mark.parametrize(
    ("name", "table", "url"),
    [
        ("ollama", {"base_url": "http://box:11434"}, "http://box:11434/v1/x"),
        ("mine", {"base_url": "http://box/v1/"}, "http://box/v1/x"),
        ("mine", {"base_url": "http://box/a", "api": "anthropic"}, "http://box/a/v1/x"),
        ("mine", {"base_url": "http://box/v1?version=2"}, "http://box/v1/x?version=2"),
    ],
)
def test_addresses_as_people_write_them(name, table, url):
    assert providers.describe(name, ProviderSettings(**table)).url("/x") == url


@pytest.mark.parametrize("base_url", ["", "box:8080", "ftp://box:21", "http://", "http://box:port"])
def test_an_address_that_is_none_is_refused(base_url):
    with pytest.raises(Invalid, match="starts with http"):
        providers.describe("mine", ProviderSettings(base_url=base_url))


def test_a_proxy_is_used_for_remote_providers_only(anyy, model, monkeypatch):
    monkeypatch.setenv("http_proxy", model.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    anyy.configure('[providers.groq]\nbase_url = "http://models.invalid/v1"')
    assert exchange(anyy.session(model="groq/m")).path.startswith("http://models.invalid/")
    assert exchange(anyy.session()).path == "/v1/chat/completions"


@pytest.mark.parametrize(
    ("name", "base_url", "proxy"),
    [
        ("openai", None, "http://proxy.invalid:3128"),
        ("groq", None, None),
        ("ollama", "https://box.invalid", None),
    ],
)
def test_proxy_variables(monkeypatch, name, base_url, proxy):
    monkeypatch.setenv("https_proxy", "proxy.invalid:3128")
    monkeypatch.setenv("no_proxy", "example.org, .groq.com")
    assert proxy_for(providers.describe(name, ProviderSettings(base_url=base_url))) == proxy


@pytest.mark.parametrize(
    ("name", "effort", "fields"),
    [
        ("test/m", None, {}),
        ("test/m", "off", {"reasoning_effort": "none"}),
        ("gemini/gemini-3-flash", "low", {"reasoning_effort": "low"}),
        ("mistral/m", "low", {"reasoning_effort": "high"}),
        ("openrouter/a/b", "high", {"reasoning": {"effort": "high"}}),
        ("deepseek/m", "off", {"thinking": {"type": "disabled"}}),
        ("deepseek/m", "high", {"thinking": {"type": "enabled"}, "reasoning_effort": "high"}),
        ("vllm/m", "off", {"chat_template_kwargs": {"enable_thinking": False}}),
        ("openai/gpt-6-sol", "off", {"reasoning": {"effort": "none"}}),
        ("openai/gpt-6-sol", None, {"reasoning": {"summary": "auto"}}),
        ("openai/gpt-4.1", "high", {}),
        ("xai/grok-4.7", "low", {"reasoning_effort": "low"}),
        ("xai/grok-4-fast-non-reasoning", "low", {}),
        ("groq/llama-3.3-70b", "high", {}),
    ],
)
def test_effort_is_put_in_each_provider_s_terms(anyy, name, effort, fields):
    point(anyy, *PRESETS)
    assert effort_in(exchange(anyy.session(model=name, effort=effort))) == fields


def claude(*types):
    kinds = {name: {"supported": name in types} for name in ("adaptive", "enabled", "disabled")}
    thinking = {"supported": types != ("disabled",), "types": kinds}
    listed = {"id": "claude-x-20260101", "max_input_tokens": 200_000, "max_tokens": 20_000}
    return {"data": [{"id": "other"}, {**listed, "capabilities": {"thinking": thinking}}]}


ADAPTIVE = {"type": "adaptive", "display": "summarized"}


@pytest.mark.parametrize(
    ("types", "effort", "fields"),
    [
        (["adaptive"], "high", {"thinking": ADAPTIVE, "output_config": {"effort": "high"}}),
        (["adaptive"], "off", {"thinking": ADAPTIVE, "output_config": {"effort": "low"}}),
        (["adaptive", "disabled"], "off", {"thinking": {"type": "disabled"}}),
        (["enabled"], "high", {"thinking": {"type": "enabled", "budget_tokens": 10_000}}),
        (["disabled"], "high", {}),
    ],
)
def test_anthropic_thinks_in_the_way_that_its_list_allows(anyy, model, types, effort, fields):
    model.pages["/v1/models?limit=1000"] = claude(*types)
    point(anyy, "anthropic")
    session = anyy.session(model="anthropic/claude-x", effort=effort)
    check_request(call := exchange(session))
    assert (effort_in(call), call.body["max_tokens"]) == (fields, 20_000)
    assert session.get()["context_window"] == 200_000


@pytest.mark.parametrize(
    ("complaint", "field", "notice"),
    [
        ('"m" does not support thinking', "reasoning_effort", "refuses the effort `low`"),
        ("m does not support tools", "tools", "cannot call tools"),
        ("Unknown field stream_options", "stream_options", ""),
    ],
)
def test_what_a_model_refuses_is_not_sent_again(anyy, model, complaint, field, notice):
    session = anyy.session(effort="low")
    submission = session.submit("hi")
    refused = model.next()
    refused.fail(400, {"error": {"message": complaint}})
    assert answer(model.next()).body.keys() == refused.body.keys() - {field}
    assert session.wait(submission)["outcome"] == "completed"
    assert field not in exchange(session).body
    assert notice in " ".join(session.get()["notices"])


def test_a_refusal_with_another_cause_teaches_nothing(anyy, model):
    session = anyy.session(effort="low")
    submission = session.submit("hi")
    for _ in range(2):
        model.next().fail(400, {"error": {"message": "No thinking about that"}})
    assert session.wait(submission)["outcome"] == "failed"
    assert exchange(session).body["reasoning_effort"] == "low"


def after_a_foreign_call(anyy, name):
    """The request that a preset gets once another model has called a tool."""
    point(anyy, name)
    session = anyy.session()
    session.submit("look")
    call = anyy.model.next()
    session.rpc("model.set", model=f"{name}/m")
    session.steer("and hurry")
    answer(call, "", thinking="Private.", calls=LOOK)
    return anyy.model.next()


def test_a_thinking_budget_waits_for_the_end_of_another_model_s_tool_use(anyy, model):
    point(anyy, "anthropic", settings='effort = "low"')
    session = anyy.session()
    submission = session.submit("look")
    call = model.next()
    session.rpc("model.set", model="anthropic/m")
    answer(call, "", calls=LOOK)
    assert "thinking" not in answer(model.next()).body
    session.wait(submission)

    session.submit("look again")
    answer(model.next(), "", thinking="Hm.", calls=LOOK)
    assert model.next().body["thinking"] == {"type": "enabled", "budget_tokens": 2_048}


def test_mistral_gets_short_ids_and_no_user_straight_after_a_tool(anyy):
    call = after_a_foreign_call(anyy, "mistral")
    assert [each["role"] for each in call.messages[2:]] == [
        "assistant",
        "tool",
        "assistant",
        "user",
    ]
    assert re.fullmatch(r"[a-z0-9]{9}", call.messages[3]["tool_call_id"])
    assert "stream_options" not in call.body


def test_deepseek_gets_reasoning_on_every_reply_but_only_its_own(anyy, model):
    answer(after_a_foreign_call(anyy, "deepseek"), "", thinking="Mine.", calls=LOOK)
    replies = [each for each in model.next().messages if each["role"] == "assistant"]
    assert [each["reasoning_content"] for each in replies] == ["", "Mine."]


def test_groq_gets_no_reasoning_back(anyy, model):
    calling = streams.chat(calls=LOOK)
    send(after_a_foreign_call(anyy, "groq"), [chunk(reasoning="Mine."), *calling])
    assert "Mine." not in json.dumps(model.next().messages)


def test_gemini_gets_a_signature_on_each_batch(anyy, model):
    signed = {"google": {"thought_signature": "mine"}}
    own = {"function": {"name": "read", "arguments": "{}"}, "extra_content": signed}
    send(after_a_foreign_call(anyy, "gemini"), [chunk("stop", tool_calls=[own]), DONE])
    calls = [each["tool_calls"][0] for each in model.next().messages if "tool_calls" in each]
    signatures = [call["extra_content"]["google"]["thought_signature"] for call in calls]
    assert signatures == ["skip_thought_signature_validator", "mine"]


def test_openrouter_gets_its_reasoning_back_whole(anyy, model):
    point(anyy, "openrouter")
    session = anyy.session(model="openrouter/anthropic/claude-x")
    submission = session.submit("hi")
    block, sealed = (
        {"type": "reasoning.text", "index": 0},
        {"type": "reasoning.encrypted", "data": "x"},
    )
    details = [{**block, "text": "H"}, {**block, "text": "m"}, {**block, "signature": "s"}, sealed]
    send(model.next(), [chunk(reasoning_details=[each]) for each in details] + streams.chat("ok"))
    session.wait(submission)

    call = exchange(session)
    assert call.messages[2]["reasoning_details"] == [
        {**block, "text": "Hm", "signature": "s"},
        sealed,
    ]
    assert call.body["cache_control"] == {"type": "ephemeral"}


@pytest.mark.parametrize(
    ("name", "path", "row", "window"),
    [
        ("llamacpp/any-name", "/v1/models", {"meta": {"n_ctx": 9_000, "n_ctx_train": 1}}, 9_000),
        ("vllm/m", "/v1/models", {"max_model_len": 9_000}, 9_000),
        ("test/m", "/v1/models", {"context_length": 9_000}, 9_000),
        ("test/m", "/v1/models", {"context_length": "large"}, 32_768),
        (
            "lmstudio/m",
            "/api/v0/models",
            {"loaded_context_length": 9_000, "max_context_length": 99_000},
            9_000,
        ),
        ("ollama/behind-a-proxy", "/v1/models", {}, 4_096),
        ("openai/gpt-4.1", "/v1/models", {}, 1_000_000),
        ("openai/unheard-of", "/v1/models", {}, 128_000),
    ],
)
def test_the_window_comes_from_the_server_or_the_price_list(anyy, model, name, path, row, window):
    model.pages[path] = {"data": [{"id": "m", **row}]}
    point(anyy, *PRESETS)
    exchange(session := anyy.session(model=name))
    assert session.get()["context_window"] == window


def count_tokens(text):
    return len(re.findall(r"[a-z]+|\S", text))


@pytest.fixture
def ollama(model):
    """It loads the model with 4,096 tokens, and counts that many in a request that says `dense`."""

    def serve(call):
        if call.path == "/api/show":
            call.fail(200, {"capabilities": ["completion"]})
        elif call.path == "/api/generate":
            model.pages["/api/ps"] = {
                "models": [{"name": "m:latest", "context_length": model.window}]
            }
            call.fail(200, {"done": True})
        elif call.body.get("_debug_render_only"):
            kept = [message["content"] for message in call.messages[1:]]
            while len(kept) > 1 and sum(map(count_tokens, kept)) > model.window:
                del kept[0]
            call.fail(200, {"_debug_info": {"rendered_template": "".join(kept)}})
        elif call.body["model"] == "m":
            call.reply("ok", usage=(4_096 if "dense" in str(call.messages[-1]) else 10, 5))
        else:
            call.fail(400)

    model.script, model.window = serve, 4_096
    model.pages |= {"/v1/models": {"data": [{"id": "m:latest"}]}, "/api/ps": {"models": []}}
    return model


@pytest.mark.parametrize("name", ["ollama", "box"])
def test_ollama_is_held_to_what_it_loaded_and_can_do(anyy, ollama, name):
    point(anyy, name, table="context_window = 100000")
    session = anyy.session(model=f"{name}/m", effort="high")
    assert session.wait(session.submit("hi"))["answer"] == "ok"
    assert session.get()["context_window"] == 4_096
    assert not {"tools", "reasoning_effort"} & ollama.calls[-1].body.keys()


def test_a_reply_to_a_request_that_ollama_cut_is_no_answer(anyy, ollama):
    point(anyy, "ollama")
    session = anyy.session(model="ollama/m")
    assert "OLLAMA_CONTEXT_LENGTH" in session.wait(session.submit("dense"))["error"]


@pytest.mark.parametrize(("text", "is_compacted"), [("aB+" * 1_000, True), ("a word" * 500, False)])
def test_history_is_compacted_before_ollama_would_drop_it(anyy, ollama, text, is_compacted):
    point(anyy, "ollama")
    session = anyy.session(model="ollama/m")
    for each in ("word " * 1_500, text):
        assert session.wait(session.submit(each))["outcome"] == "completed"
    assert ("summary" in [entry["kind"] for entry in session.entries()]) == is_compacted


def test_another_model_s_count_does_not_vouch_for_ollama(anyy, ollama):
    point(anyy, "ollama")
    session = anyy.session(model="test/big", tools=[])
    serve, ollama.script = ollama.script, None
    session.exchange("aB+" * 2_000, usage=(2_600, 5))
    ollama.script = serve
    session.rpc("model.set", model="ollama/m")
    session.wait(session.submit("and?"))
    assert "summary" in [entry["kind"] for entry in session.entries()]


def test_ollama_may_come_back_with_a_larger_window(anyy, ollama, monkeypatch):
    monkeypatch.setattr("anyy.models.catalog.FRESH_S", 0)
    point(anyy, "ollama")
    session = anyy.session(model="ollama/m")
    session.wait(session.submit("hi"))
    ollama.window = 32_000
    assert session.wait(session.submit("word " * 8_000))["answer"] == "ok"


def test_a_fallback_to_ollama_is_not_sent_what_it_would_cut(anyy, ollama):
    point(anyy, "ollama", settings='[virtual_models.steady]\nmodels = ["test/big", "ollama/m"]')
    session = anyy.session(model="steady")
    assert "4,096" in session.wait(session.submit("word " * 8_000))["error"]
    assert not [
        call for call in ollama.calls if call.body["model"] == "m" and "messages" in call.body
    ]
