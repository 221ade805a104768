"""Each wire API against real Ollama and llama.cpp. It needs `micromamba`, and installs the rest.

Run it with: scripts/test-long tests/models/test_real_servers.py
"""

import base64
import random
import shutil

import pytest

from tests.models import real_servers, streams
from tests.models.real_servers import WINDOW

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(not shutil.which("micromamba"), reason="it needs micromamba on the PATH"),
]


@pytest.fixture(scope="module")
def servers():
    with real_servers.ollama() as (ollama, gguf), real_servers.llama_cpp(gguf) as llama_cpp:
        yield {"ollama": ollama, "llamacpp": llama_cpp}


@pytest.fixture(
    params=[(name, api) for name in ("ollama", "llamacpp") for api in streams.BY_API], ids="-".join
)
def real(request, servers, anyy, monkeypatch):
    """The real model's name."""
    monkeypatch.setattr("tests.support.harness.PATIENCE_S", 600)
    name, api = request.param
    anyy.configure(f'[providers.{name}]\nbase_url = "{servers[name]}"\napi = "{api}"')
    return f"{name}/smol"


def ask(session, text):
    result = session.wait(session.submit(text))
    assert result["outcome"] == "completed", result["error"]
    return result["answer"]


def test_a_plain_reply(anyy, real):
    session = anyy.session(model=real, tools=[], effort="low")
    assert "Paris" in ask(session, "What is the capital of France? One sentence.")
    assert session.entries()[-1]["usage"]["output"] > 0
    assert session.get()["context_window"] == WINDOW
    listed = anyy.rpc("model.list", provider=real.split("/")[0])["models"]
    assert [each["model"].removesuffix(":latest") for each in listed] == [real]


def test_a_tool_round_trip(anyy, model, real):
    session = anyy.session(tools=["read"])
    for name, text in {"a.txt": "apple", "b.txt": "banana", "c.txt": "walnut"}.items():
        (anyy.paths.workspace / name).write_text(text)
    for name, text in {"a.txt": "apple", "b.txt": "banana"}.items():  # the examples to imitate
        submission = session.submit(f"What does {name} say?")
        model.next().use("read", path=name)
        model.next().reply(f"It says {text}.")
        session.wait(submission)

    session.rpc("model.set", model=real)
    assert "walnut" in ask(session, "What does c.txt say?")


def test_a_stop(anyy, real):
    session = anyy.session(model=real, tools=[])
    follower = session.follow()
    submission = session.submit("Write a very long story about a fox.")
    while len(follower.partial.split()) < 12:  # a model this small would imitate a shorter reply
        follower.next("delta")
    session.rpc("abort")

    assert session.wait(submission)["outcome"] == "aborted"
    assert session.entries()[-1]["ending"] == "aborted"
    assert "Paris" in ask(session, "Forget the story. What is the capital of France? One word.")


def test_an_overflow_is_never_answered_as_if_it_fitted(anyy, real):
    """Each digit is a token of its own, so the estimate lets this through to the server."""
    session = anyy.session(model=real, tools=[])
    result = session.wait(session.submit("Say OK. " + "1234567890" * (WINDOW // 8) + " Say OK."))
    assert result["outcome"] == "failed"
    assert str(WINDOW) in result["error"].replace(",", ""), result["error"]


@pytest.mark.parametrize("real", [("ollama", api) for api in streams.BY_API], indirect=True)
def test_dense_text_never_pushes_out_history_unnoticed(anyy, model, real):
    """By the estimate both messages fit together. Really, the second nearly fills the window."""
    session = anyy.session(tools=[])
    session.exchange("Remember this. " + "The fox is red. " * 100)
    session.rpc("model.set", model=real)
    dense = base64.b64encode(random.Random(0).randbytes(WINDOW * 3 // 4)).decode()
    result = session.wait(session.submit(f"{dense}\nSay OK."))

    was_compacted = "summary" in [entry["kind"] for entry in session.entries()]
    assert was_compacted or "Compacting the history failed" in (result["error"] or "")
