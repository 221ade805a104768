import json
import os
import signal
import socket

import psutil
import pytest

from anyy.profile import lock


def address(profile):
    return json.loads(profile.paths.address.read_text())


def test_eight_starts_at_once_share_one_gateway_whose_port_is_kept(profile):
    starts = [profile.spawn("gateway", "start") for _ in range(8)]
    said = {start.communicate(timeout=100) for start in starts}
    first = address(profile)
    assert said == {(f"The gateway is running at {first['url']} (pid {first['pid']}).\n", "")}
    listening = psutil.Process(first["pid"]).net_connections()
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}

    second_run = profile.run("gateway", "run")
    assert second_run.returncode == 1 and "already serves" in second_run.stderr
    assert profile.run("gateway", "stop").returncode == 0
    assert not profile.paths.address.exists()
    assert profile.run("gateway", "status").returncode == 7

    profile.start()
    assert address(profile)["url"] == first["url"]


def test_sigterm_ends_it_and_leaves_its_work_to_be_recovered(profile, model):
    gateway = profile.spawn("gateway", "run")
    assert "Serving" in gateway.stdout.readline()
    profile.client = profile.connect()
    session = profile.session()
    submission = session.submit("hello")
    model.next().say("cut off")

    gateway.send_signal(signal.SIGTERM)
    assert gateway.wait(20) == 0
    assert gateway.stderr.read() == ""
    model.echo()
    profile.start()
    assert session.wait(submission)["answer"] == "echo: hello"


@pytest.mark.parametrize(
    "content", ["{", '{"url": "ws://127.0.0.1:1/rpc", "token": "t", "pid": %d}']
)
def test_a_stale_address_is_ignored_and_its_process_is_left_alone(profile, content):
    profile.paths.address.write_text(content.replace("%d", str(os.getpid())))
    chat = profile.run("chat", "hello")
    assert chat.returncode == 7 and "anyy gateway start" in chat.stderr
    assert profile.run("gateway", "stop").stdout == "No gateway was running.\n"
    assert profile.start().rpc("gateway.status")["profile"] == "default"


def test_a_taken_port_is_named(profile):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        profile.configure(f"[gateway]\nport = {port}")
        started = profile.run("gateway", "start")
    assert started.returncode == 1 and f"Cannot listen on port {port}" in started.stderr
    assert not lock.is_held(profile.paths)


def test_a_broken_config_stops_the_start_with_its_line(profile):
    profile.paths.config.write_text("# mine\n[retry]\nmax_retrys = 1\n")
    started = profile.run("gateway", "start")
    assert started.returncode == 1
    assert "line 3" in started.stderr and "`max_retries`" in started.stderr
    assert "Traceback" not in started.stderr


@pytest.mark.parametrize("name", ["..", "../x", "a/b", ""])
def test_a_profile_name_cannot_leave_the_home(profile, name):
    started = profile.run("--profile", name, "gateway", "start")
    assert started.returncode == 2 and "cannot name a profile" in started.stderr


def test_a_gateway_whose_address_was_removed_can_be_stopped(profile):
    profile.start_process().paths.address.unlink()
    assert "does not answer" in profile.run("gateway", "status").stderr
    assert profile.run("gateway", "stop").stdout == "The gateway stopped.\n"


def test_a_profile_folder_that_the_user_made_becomes_private(profile):
    profile.paths.root.chmod(0o755)
    assert profile.start().paths.root.stat().st_mode & 0o777 == 0o700
