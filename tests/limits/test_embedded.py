import json
import time

import pytest

from anyy.models.local import weights
from tests.models.test_embedded import SMALL, capital, has_ended, worker_of
from tests.support.caps import UNDER_CAPS
from tests.support.harness import eventually

pytestmark = UNDER_CAPS


@pytest.fixture
def roomy_model(tmp_path):
    """A real model whose settings claim one token more than anyy allows."""
    source, folder = weights.on_disk(SMALL) or weights.fetch(SMALL, print), tmp_path / "model"
    folder.mkdir()
    config = json.loads((source / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"max_position_embeddings": 32_769}))
    for file in source.iterdir():
        if file.name != "config.json":
            (folder / file.name).symlink_to(file.resolve())
    return folder


def test_the_window_and_a_lowered_idle_time(anyy, roomy_model, monkeypatch):
    monkeypatch.setattr("tests.support.harness.PATIENCE_S", 120)
    anyy.configure("[local]\nidle_exit_s = 5")
    session = anyy.session(model=f"local/{roomy_model}")
    assert "Paris" in capital(session)
    began, worker = time.monotonic(), worker_of(anyy)
    assert session.get()["context_window"] == 32_768
    eventually(lambda: has_ended(worker))
    assert 4.5 < time.monotonic() - began < 7
