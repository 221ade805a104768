import random
import time
from datetime import UTC, datetime

import pytest

from tests.background.helpers import background_sessions
from tests.support.harness import eventually

SCHEDULES = 120
SPREAD_S = 12


@pytest.mark.long
def test_each_firing_and_its_child_happen_once_under_kills(profile, model):
    def script(call):
        if call.said[0].startswith("firing") and not call.results:
            call.use("delegate", prompt=f"child of {call.said[0]}")
        else:
            call.reply("done")

    model.script = script
    anyy, chance, start = profile.start_process(), random.Random(4), time.time() + 1
    prompts = [f"firing {number}" for number in range(SCHEDULES)]
    for prompt in prompts:
        at = datetime.fromtimestamp(start + chance.uniform(0, SPREAD_S), UTC)
        anyy.rpc("schedule.create", prompt=prompt, at=at.isoformat())
    while time.time() < start + SPREAD_S:
        time.sleep(chance.uniform(0, 0.08))  # into the firings that the restart caught up on
        anyy.kill()
        anyy.start_process()

    def outcomes():
        listed = anyy.rpc("schedule.list")["schedules"]
        return {each["last"] and each["last"]["outcome"] for each in listed}

    eventually(lambda: outcomes() <= {"completed", "failed"})  # failed: cut off three times
    transcripts = [session.transcript() for session in background_sessions(anyy)]
    said = [text for each in transcripts for kind, text in each if kind == "user"]
    assert len(said) == len(set(said)) > SCHEDULES and set(prompts) <= set(said)
    assert all([kind for kind, _ in each].count("tool_result") <= 1 for each in transcripts)
