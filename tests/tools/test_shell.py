import errno
import os
import re
import signal
import subprocess
import sys

import psutil
import pytest

from anyy.conversation.state import Process
from anyy.tools import output, processes
from anyy.tools.secrets import Redactor
from tests.support.harness import eventually
from tests.tools.support import Agent, is_alive, stored_copy

KEY = "sk-test-0123456789"

# A plain child, one that ignores SIGTERM, and an orphan with its own session and no environment.
FAMILY = f"""
sleep 60 & echo $! >> pids
sh -c 'trap "" TERM; sleep 60 & echo $! >> pids; wait' &
(env -i {sys.executable} -Sc '
import os, time
os.setsid()
print(os.getpid(), flush=True)
time.sleep(60)' >> pids 2>/dev/null &)
echo $$ >> pids; wait
"""


def family_in(folder):
    def pids():
        found = (folder / "pids").read_text().split() if (folder / "pids").exists() else []
        return len(found) == 4 and list(map(int, found))

    return eventually(pids)


def test_a_command_runs_in_the_folder_without_input(trusted, folder):
    assert trusted.use("shell", command="pwd; cat; echo $# >&2") == f"{folder}\n0\n"
    assert trusted.fail("shell", command=r"printf 'caf\xe9'; exit 3") == "caf\ufffd\n[Exit code 3.]"
    assert "signal 9" in trusted.fail("shell", command="kill -9 $$")
    folder.rmdir()
    assert "Cannot run a command" in trusted.fail("shell", command="true")


def test_colours_are_left_out_and_hide_no_key(anyy, trusted, folder):
    anyy.paths.keys.write_text(f"X_API_KEY={KEY}\n")
    (folder / "rows.csv").write_text(f"a\rb\rc\r{KEY}\n", newline="")
    follower = trusted.session.follow()
    shown = trusted.use("shell", command="grep --color=always sk- rows.csv")
    assert shown == follower.next("tool_output")["text"] == "a\rb\rc\r[redacted X_API_KEY]\n"


def test_output_is_shown_while_the_command_runs(trusted, folder):
    os.mkfifo(folder / "gate")
    follower = trusted.session.follow()
    submission = trusted.begin("shell", command="echo early; cat gate")
    assert follower.next("tool_output")["text"] == "early\n"
    (folder / "gate").write_text("late")
    trusted.session.wait(submission)
    assert trusted.result["text"] == "early\nlate"


def test_a_late_subscriber_sees_the_output_so_far_and_a_stop_keeps_it(trusted):
    early = trusted.session.follow()
    trusted.begin("shell", command="echo early; sleep 60")
    early.next("tool_output")
    assert trusted.session.follow().next("tool_output")["text"] == "early\n"
    trusted.session.rpc("abort")
    assert trusted.session.entries()[-1]["text"].endswith("Its output ended with:\nearly")


def test_a_background_process_neither_holds_the_call_nor_dies_with_it(trusted, folder):
    os.mkfifo(folder / "gate")
    text = trusted.use("shell", command="(cat gate && touch survived) & echo started")
    assert text.startswith("started\n") and "Background" in text
    (folder / "gate").write_text("more output")
    eventually((folder / "survived").exists)


def test_a_stop_ends_all_that_the_call_started_and_nothing_else(trusted, folder):
    earlier = int(trusted.use("shell", command="sleep 60 >/dev/null 2>&1 & echo $!"))
    trusted.begin("shell", command=FAMILY)
    pids = family_in(folder)
    assert trusted.session.rpc("abort") == {"stopped": True}
    assert list(filter(is_alive, [earlier, *pids])) == [earlier]
    os.kill(earlier, signal.SIGKILL)


def test_the_time_limit_ends_the_command_and_keeps_its_output(trusted):
    text = trusted.fail("shell", command="sleep 60 & echo $!; exec >&- 2>&-; wait", timeout_s=0.5)
    assert "Ended after 0.5 s" in text
    assert not is_alive(int(text.split()[0]))


def test_a_process_that_cannot_be_ended_is_named(trusted, folder, monkeypatch):
    def refuse(process, _number):
        raise psutil.AccessDenied(process.pid)

    monkeypatch.setattr(psutil.Process, "send_signal", refuse)
    monkeypatch.setattr(processes, "GIVE_UP_S", 0)
    monkeypatch.setattr(processes, "GRACE_S", 0)
    follower = trusted.session.follow()
    trusted.begin("shell", command="echo $$; exec sleep 60")
    pid = int(follower.next("tool_output")["text"])
    (left,) = trusted.session.rpc("abort")["left_running"]
    os.kill(pid, signal.SIGKILL)
    assert f"pid {pid}" in left and left in trusted.result["text"]


def test_a_later_process_with_a_recorded_id_is_spared():
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as stranger:
        processes.end([Process(stranger.pid, processes.identify(stranger.pid).started - 60)])
        assert stranger.poll() is None
        stranger.kill()


def test_shutdown_ends_them_too(anyy, trusted, folder):
    trusted.begin("shell", command=FAMILY)
    pids = family_in(folder)
    anyy.stop()
    assert not any(map(is_alive, pids))


@pytest.mark.long
def test_shutdown_ends_a_hundred_stubborn_commands_in_time(profile, folder):
    profile.configure('[tools]\napproval = "allow"')
    profile.start_process()
    for _ in range(100):
        Agent(profile, folder).begin("shell", command="trap '' TERM; sleep 60 & touch $!; wait")
    eventually(lambda: len(os.listdir(folder)) == 100)
    profile.stop()
    assert not any(is_alive(int(name)) for name in os.listdir(folder))


def test_after_a_kill_the_call_is_ended_and_not_run_again(profile, folder):
    profile.configure('[tools]\napproval = "allow"')
    agent = Agent(profile.start_process(), folder)
    submission = agent.begin("shell", command=f"seq 100000; {FAMILY}")
    pids = family_in(folder)
    profile.kill()
    assert all(map(is_alive, pids)) and list(profile.paths.root.glob(".spool-*"))

    profile.start()
    assert agent.session.wait(submission)["outcome"] == "completed"
    assert "outcome is unknown" in agent.result["text"]
    assert not any(map(is_alive, pids))
    assert family_in(folder) == pids
    assert not list(profile.paths.root.glob(".spool-*"))


def test_long_output_is_cut_in_the_middle_and_can_be_read_on(anyy, trusted):
    text = trusted.use("shell", command="seq 50000")
    path, offset = stored_copy(text)
    assert text.startswith("1\n2\n") and text.endswith("\n50000\n") and len(text) < 32_000
    assert path.read_text() == "".join(f"{n}\n" for n in range(1, 50_001))

    anyy.configure()
    assert trusted.use("read", path=str(path), offset=offset).startswith(f"{offset}\n")
    assert trusted.use("grep", pattern="^25000$", path=str(path)).endswith(":25000:25000")
    trusted.session.rpc("delete")
    eventually(lambda: not path.exists())


@pytest.mark.parametrize("lines", [3_000, 50_000, 300_000])
def test_the_stored_copy_is_bounded_and_keeps_both_ends(trusted, monkeypatch, lines):
    monkeypatch.setattr(output, "KEPT_BYTES", 700_000)
    path, _ = stored_copy(trusted.use("shell", command=f"seq -f '%g漢字' {lines}"))
    whole = "".join(f"{n}漢字\n" for n in range(1, lines + 1))
    start, *rest = re.split(r"\n\[… ([\d,]+) characters were not kept …\]\n", path.read_text())
    lost, end = rest or ("0", "")
    assert path.stat().st_size <= 700_000
    assert whole[: len(start)] + whole[len(start) + int(lost.replace(",", "")) :] == start + end


def test_a_full_disk_costs_only_the_middle_of_the_output(trusted, monkeypatch):
    def refuse(**_options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(output.tempfile, "NamedTemporaryFile", refuse)
    text = trusted.use("shell", command="seq 50000")
    assert "not kept: No space left" in text and text.endswith("\n50000\n")


def test_keys_reach_neither_a_command_nor_the_history(anyy, trusted, folder, monkeypatch):
    anyy.configure('[tools]\napproval = "allow"', provider='api_key_env = "WORK"')
    anyy.paths.keys.write_text(f"OTHER={KEY}\nSHORT=1")
    for name, value in {"WORK": "work-key-123", "COPY": f"Bearer {KEY}", "PLAIN": "kept"}.items():
        monkeypatch.setenv(name, value)
    assert trusted.use("shell", command='echo "1$WORK$OTHER$COPY$PLAIN"') == "1kept\n"

    follower = trusted.session.follow()
    (folder / "notes").write_text(f"{KEY}\nend\n")
    text = trusted.use("shell", command=f"seq 50000; cat notes {anyy.paths.address}; seq 50000")
    assert "[redacted OTHER]" in stored_copy(text)[0].read_text()
    assert trusted.use("grep", pattern=KEY[:9]) == "No matches."
    assert trusted.use("read", path="notes", column=3) == "dacted OTHER]\nend\n"
    assert "redacted form" in trusted.fail("write", path="notes", content="[redacted OTHER]\n")
    anyy.configure()
    assert KEY not in trusted.ask("edit", path="notes", old_text="end", new_text="")["text"]
    trusted.approve()
    while len(follower.entries) < len(trusted.session.entries()):
        follower.next("entry")

    stored = b"".join(each.read_bytes() for each in anyy.paths.objects.glob("*/*"))
    for secret in (KEY, anyy.gateway.token):
        assert secret not in f"{follower.events}{anyy.model.calls[-1].messages}{stored}"


def test_a_key_is_redacted_wherever_it_is_split(anyy):
    anyy.paths.keys.write_text(f"A={KEY}\nB={KEY}-longer")
    text = f"s {KEY}{KEY}-longer sk-"
    for at in range(len(text)):
        redactor = Redactor(anyy.gateway.services.profile)
        pieces = redactor.feed(text[:at]) + redactor.feed(text[at:], final=True)
        assert pieces == "s [redacted A][redacted B] sk-"
