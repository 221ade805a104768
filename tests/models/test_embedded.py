"""The `local` provider, with a real model."""

import os
import signal

import psutil
import pytest

from anyy.client.wire import find_gateway
from anyy.models.local import weights
from tests.support.harness import eventually

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENDLESS = "Write a very long story about a fox."


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr("tests.support.harness.PATIENCE_S", 600)


@pytest.fixture
def folder():
    return weights.on_disk(SMALL) or weights.fetch(SMALL, print)


def worker_of(anyy):
    children = psutil.Process(find_gateway(anyy.paths).pid).children()
    living = [child for child in children if not has_ended(child)]
    (worker,) = [child for child in living if "anyy.models.local.worker" in child.cmdline()]
    return worker


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def capital(session):
    return session.wait(session.submit("What is the capital of France? One sentence."))["answer"]


def streaming(anyy, folder):
    session = anyy.session(model=f"local/{folder}")
    follower = session.follow()
    submission = session.submit(ENDLESS)
    follower.next("delta")
    return session, submission


@pytest.mark.parametrize("name", ["/no/such/folder", "not a name"])
def test_a_bad_name_is_explained(anyy, name):
    session = anyy.session(model=f"local/{name}")
    error = session.wait(session.submit("hi"))["error"]
    assert error.startswith(f"Cannot load local/{name}") and "Traceback" not in error


@pytest.mark.long
def test_a_model_is_fetched_once_with_its_progress_shown(profile, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    session = profile.start().session(model=f"local/{SMALL}")
    follower = session.follow()
    assert "Paris" in capital(session)
    while follower.next("progress")["text"]:
        pass
    shown = [event["text"] for event in follower.events if event["type"] == "progress"]
    assert any(text.endswith(" MB") for text in shown), shown

    monkeypatch.setenv("HF_ENDPOINT", profile.model.url)  # which has no models
    profile.restart()
    follower = session.follow()
    session.submit("Hello")
    assert follower.next("progress")["text"] == f"Loading {SMALL}"


@pytest.mark.long
def test_a_stop_frees_the_model_for_the_next_turn(anyy, folder):
    session, submission = streaming(anyy, folder)
    worker = worker_of(anyy)
    session.rpc("abort")
    assert session.wait(submission)["outcome"] == "aborted"

    other = anyy.session(model=f"local/{folder}")
    assert "Paris" in capital(other) and worker_of(anyy) == worker
    assert other.entries()[-1]["usage"]["cost"] == 0


@pytest.mark.long
def test_the_model_is_unloaded_when_idle_and_comes_back(anyy, folder):
    anyy.configure("[local]\nidle_exit_s = 1")
    session, _ = streaming(anyy, folder)
    worker = worker_of(anyy)
    session.rpc("abort")
    eventually(lambda: has_ended(worker))
    assert "Paris" in capital(anyy.session(model=f"local/{folder}"))


@pytest.mark.long
def test_a_model_that_dies_is_started_again(anyy, folder):
    session, _ = streaming(anyy, folder)
    follower = session.follow()
    os.kill(worker_of(anyy).pid, signal.SIGKILL)
    follower.next("reset")
    assert follower.next("delta")["text"]


@pytest.mark.long
def test_the_model_ends_with_a_killed_gateway(profile, folder):
    streaming(profile.start_process(), folder)
    worker = worker_of(profile)
    profile.kill()
    eventually(lambda: has_ended(worker))
