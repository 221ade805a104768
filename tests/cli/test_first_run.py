"""The real starter model, from nothing configured."""

import pytest

from tests.support.harness import Conversation


@pytest.mark.timeout(900)
def test_the_starter_answers_and_its_conversation_survives_a_kill(profile):
    profile.paths.config.unlink()
    first = profile.run(stdin="Name the largest planet.\n", timeout=800)
    assert first.returncode == 0, first.stderr
    assert "Jupiter" in first.stdout
    assert "starter model" in first.stderr and "anyy setup" in first.stderr

    profile.kill()
    assert profile.run("gateway", "start").returncode == 0
    profile.client = profile.connect()
    (listed,) = profile.rpc("session.list")["sessions"]
    second = profile.run(
        "chat", "--session", listed["session_id"], "And the smallest?", timeout=300
    )

    assert second.returncode == 0, second.stderr
    _, before, _, after = Conversation(profile, listed["session_id"]).entries()
    assert after["text"].strip() == second.stdout.strip()
    # So small a model may answer anything, but its token counts show that it read the first turn.
    assert after["usage"]["input"] > before["usage"]["input"] + before["usage"]["output"]
