import pytest

from anyy.actors.retry_timer import delay_before
from anyy.profile.settings.models import RetrySettings

LONG_WAITS = "[retry]\nbase_delay_s = 50\n"


def test_waits_double_up_to_the_cap_and_honour_a_longer_retry_after():
    policy = RetrySettings()
    assert [delay_before(retry, policy) for retry in range(1, 8)] == [2, 4, 8, 16, 32, 60, 60]
    assert [delay_before(1, policy, after) for after in (1, 30, 500)] == [2, 30, 60]


def test_a_transient_error_is_retried_three_times(session, model):
    model.script = lambda call: call.fail(503)
    result = session.wait(session.submit("hi"))
    assert (result["outcome"], len(model.calls)) == ("failed", 4)
    assert "503" in result["error"]


def test_text_of_a_failed_attempt_is_withdrawn(busy, model):
    follower = busy.follow()
    busy.call.say("wrong start")
    follower.until_text("wrong start")
    busy.call.cut()
    follower.next("reset")

    retry = model.next()
    retry.reply("right")
    assert retry.messages == busy.call.messages
    assert busy.wait(busy.first)["answer"] == "right"
    assert busy.transcript() == [("user", "first"), ("assistant", "right")]


def test_clients_see_the_wait_and_cancelling_it_fails_the_run(anyy, session, model):
    anyy.configure(LONG_WAITS)
    submission = session.submit("hi")
    assert session.rpc("retry.cancel") == {"cancelled": False}
    model.next().fail(429, headers={"Retry-After": "55"})
    retry = session.until("retrying")["retry"]
    assert (retry["attempt"], retry["max_retries"]) == (1, 3)
    assert "429" in retry["cause"] and 30 < retry["remaining_s"] <= 55

    session.submit("waiting")
    assert session.rpc("retry.cancel", execution_id="older") == {"cancelled": False}
    assert session.rpc("retry.cancel") == {"cancelled": True}
    result = session.wait(submission)
    assert (result["outcome"], result["error"]) == ("failed", retry["cause"])
    assert (session.waiting(), session.get()["status"], len(model.calls)) == (
        ["waiting"],
        "idle",
        1,
    )


def test_a_stop_ends_a_wait(anyy, session, model):
    anyy.configure(LONG_WAITS)
    submission = session.submit("hi")
    model.next().fail(500)
    session.until("retrying")
    assert session.rpc("abort") == {"stopped": True}
    assert session.wait(submission)["outcome"] == "aborted"


def test_an_operation_keeps_its_budget_but_a_retry_takes_the_new_model(anyy, busy, model):
    anyy.configure("[retry]\nenabled = false\n")
    busy.rpc("model.set", model="test/other")
    busy.call.fail(500)
    retry = model.next()
    retry.reply("ok")
    assert retry.body["model"] == "other"
    assert busy.wait(busy.first)["outcome"] == "completed"


def test_time_limits_hold_with_retries_off(anyy, session, model):
    anyy.configure("[retry]\nenabled = false\n[transport]\nidle_timeout_s = 0.05\n")
    result = session.wait(session.submit("hi"))
    assert result["outcome"] == "failed"
    assert "0.05 s" in result["error"]


@pytest.mark.parametrize("broken", ["model = ", "modle = 'x/y'"])
def test_a_broken_file_is_reported_and_the_last_good_settings_stay(anyy, session, broken):
    anyy.paths.config.write_text(broken)
    session.exchange("still works")
    (notice,) = session.get()["notices"]
    assert "line 1" in notice and "last good settings" in notice

    anyy.configure()
    session.exchange("mended")
    assert session.get()["notices"] == []
