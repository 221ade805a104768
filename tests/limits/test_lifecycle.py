import os
import signal
import time
from contextlib import closing

import apsw
import pytest

from tests.ecosystem.support import received, server_table, use
from tests.limits.support import TRUSTING, start_capped
from tests.support.caps import MB, UNDER_CAPS
from tests.support.harness import eventually
from tests.tools.support import is_alive

pytestmark = UNDER_CAPS


def seconds_until_gone(pid):
    began = time.monotonic()
    eventually(lambda: not is_alive(pid))
    return time.monotonic() - began


@pytest.mark.parametrize(("age_s", "outcome"), [(3_590, "completed"), (3_601, "failed")])
def test_work_cut_off_an_hour_ago(profile, model, age_s, outcome):
    start_capped(profile)
    submission = profile.session().submit("work")
    model.next()
    profile.kill()
    with closing(apsw.Connection(str(profile.paths.database))) as db:
        db.execute("UPDATE sessions SET active_at = ?", (time.time() - age_s,))
    model.echo()
    start_capped(profile)
    assert profile.rpc("session.wait", submission_id=submission)["outcome"] == outcome


def test_work_cut_off_three_times(profile, model):
    start_capped(profile)
    submission = profile.session().submit("work")
    for _ in range(3):
        model.next()
        profile.kill()
        start_capped(profile)
    assert "3 times" in profile.rpc("session.wait", submission_id=submission)["error"]
    assert len(model.calls) == 3


@pytest.mark.parametrize(("number", "within_s"), [(signal.SIGTERM, 5), (signal.SIGKILL, 2)])
def test_a_gateway_and_its_frozen_mcp_server_end_in_time(profile, model, number, within_s):
    profile.configure(TRUSTING + server_table(profile))
    gateway = start_capped(profile)
    frozen, commanding = profile.session(), profile.session()
    server = int(use(frozen, "peer_pid"))
    frozen.submit("freeze")
    model.next().use("peer_freeze")
    eventually(lambda: len(received(profile, "tools/call")) == 2)
    commanding.submit("run")
    model.next().use("shell", command="trap '' TERM; touch began; sleep 10")
    eventually((profile.paths.workspace / "began").exists)

    os.kill(gateway, number)
    assert seconds_until_gone(gateway) < within_s
    assert seconds_until_gone(server) < 2


@pytest.mark.parametrize(("down_s", "exit_code"), [(11, 0), (None, 7)])
def test_how_long_a_chat_waits_for_its_gateway(profile, model, down_s, exit_code):
    start_capped(profile)
    chat = profile.spawn("chat", "hello")
    model.next()
    profile.kill()
    began = time.monotonic()
    if down_s:
        time.sleep(down_s)
        model.echo()
        start_capped(profile)
    chat.communicate(timeout=30)
    assert chat.returncode == exit_code
    assert down_s or 14.5 < time.monotonic() - began < 17


@pytest.mark.parametrize(("room", "oldest"), [(1_000, "3"), (10, "2")])
def test_the_log(profile, room, oldest):
    log = profile.paths.log
    log.write_text("x" * (5 * MB - room))
    for number in "123":
        log.with_suffix(f".log.{number}").write_text(number)
    start_capped(profile)
    eventually(lambda: "serves" in log.read_text())
    assert log.stat().st_size <= 5 * MB and len(list(log.parent.glob("gateway.log.*"))) == 3
    assert log.with_suffix(".log.3").read_text() == oldest
