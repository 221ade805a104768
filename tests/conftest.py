import os
import re

import pytest

from tests.support.harness import Harness
from tests.support.model import ScriptedModel

INHERITED = re.compile(r"ANYY_.*|.*_(API_KEY|BASE_URL|BOT_TOKEN)|OLLAMA_HOST")


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    for name in filter(INHERITED.fullmatch, list(os.environ)):
        monkeypatch.delenv(name)
    monkeypatch.setenv("ANYY_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def model():
    """Every request that it gets must be valid, whatever the test is about."""
    server = ScriptedModel()
    yield server
    server.close()
    server.check_requests()


@pytest.fixture
def profile(scratch_home, model):
    """A profile that uses the scripted model, with no gateway yet."""
    harness = Harness(scratch_home, model)
    yield harness
    harness.stop()


@pytest.fixture
def anyy(profile):
    return profile.start()


@pytest.fixture
def session(anyy):
    return anyy.session()
