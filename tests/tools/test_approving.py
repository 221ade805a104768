"""Approvals as a user gives them, through `anyy chat`."""

import json
import os
import pty
import select
import subprocess

import pytest

from tests.support.model import PATIENCE_S


@pytest.fixture
def wants_to_touch(model):
    model.script = lambda call: (
        call.use("shell", command="touch made")
        if call.messages[-1]["role"] == "user"
        else call.reply(f"It said: {call.results[-1]}")
    )


def test_an_approval_waits_across_a_restart_and_text_is_not_one(anyy, folder, wants_to_touch):
    asked = anyy.run("chat", "--json", "go", cwd=folder)
    session = json.loads(asked.stdout)["session_id"]
    assert asked.returncode == 3 and "touch made" in asked.stderr
    anyy.restart()

    assert anyy.run("chat", "--session", session, "yes").returncode == 3
    denied = anyy.run("chat", "--session", session, "--deny", "too risky")
    assert "too risky" in denied.stdout and not (folder / "made").exists()

    assert anyy.run("chat", "--session", session, "--approve").returncode == 0
    assert (folder / "made").exists()


def test_a_terminal_is_asked_in_place(anyy, folder, wants_to_touch):
    screen, terminal = pty.openpty()
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(anyy.command("chat", "go"), cwd=folder, **ends) as chat:
        shown = b""
        while b"Choose" not in shown:
            assert select.select([screen], [], [], PATIENCE_S)[0], shown
            shown += os.read(screen, 4096)
        os.write(screen, b"a\n")
        assert chat.wait(PATIENCE_S) == 0
    os.close(screen)
    os.close(terminal)

    assert b"touch made" in shown and (folder / "made").exists()
    assert 'allow_commands = ["touch"]' in anyy.paths.config.read_text()
