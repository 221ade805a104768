import os
import subprocess
import sys

import pytest

from anyy.tools import commands
from tests.tools.support import Agent


@pytest.mark.parametrize(
    "command",
    ["git status", "git  status -s\n", "git status -- 'a b;c' \"d&e\" *.py ~/f é"],
)
def test_a_prefix_covers_further_plain_arguments(command):
    assert commands.beyond_prefix(command, ["git status"]) is not None


@pytest.mark.parametrize(
    "command",
    [
        *(f"git status{rest}" for rest in ("; id", " && id", " || id", " | id", " & id", "\nid")),
        *(f"git status {rest}" for rest in (">f", "2>>f", "<f", "<(id)", "<<E", "\\\nid", "\rid")),
        *(f"git status {rest}" for rest in ("$(id)", "`id`", '"$(id)"', "'a[$(id)]'", "${x:=y}")),
        *(f"git status {rest}" for rest in ("$'\\x3b'", "'open", '"a\\"" ; id "', "#'\nid\n'")),
        "GIT_PAGER=id git status",
        "git statusx",
        "git -c core.fsmonitor=id status",
        "(git status)",
        "git\u00a0status",
        "git",
    ],
)
def test_a_prefix_covers_nothing_else(command):
    assert commands.beyond_prefix(command, ["git status", "", " "]) is None


@pytest.mark.parametrize(
    ("command", "prefix"),
    [
        ("git status -s", "git status"),
        ("ls -la src", "ls"),
        ("npm run build -- --watch", "npm run build"),
        ("python -m pytest", "python -m pytest"),
        ("git -C sub status", "git -C sub status"),
        ("uv run python x.py", "uv run python x.py"),
        ("./test.sh", "./test.sh"),
        *(
            (each, None)
            for each in ("git", "env", "/bin/bash", "python3 -u", "uv run", "uv run sh")
        ),
        *((each, None) for each in ("rm build", "sudo ls", "find . -name x", "A=1 ls", "ls; ls")),
    ],
)
def test_the_prefix_on_offer_is_no_wider_than_it_looks(command, prefix):
    assert commands.prefix_to_offer(command) == prefix


def test_nothing_runs_before_its_approval_and_once_means_once(agent, folder):
    question = agent.ask("shell", command="echo x >> log")
    assert (question["detail"], question["grant"]) == ("echo x >> log", None)
    assert not (folder / "log").exists()
    agent.approve()
    agent.ask("shell", command="echo x >> log")
    assert "not now" in agent.deny("not now")["text"]
    assert (folder / "log").read_text() == "x\n"


def test_a_session_grant_survives_a_restart_and_stays_in_its_session(anyy, agent, folder):
    assert "`touch`" in agent.ask("shell", command="touch a")["grant"]
    agent.approve("session")
    anyy.restart()
    agent.use("shell", command="touch b")
    assert agent.is_asked("shell", command="touch c; touch d")
    assert Agent(anyy, folder).is_asked("shell", command="touch e")
    assert sorted(os.listdir(folder)) == ["a", "b"]


def test_always_is_saved_for_every_session(anyy, agent, folder):
    agent.ask("shell", command="echo hi")
    agent.approve("always")
    agent.ask("write", path="a", content="")
    agent.approve("always")
    other = Agent(anyy, folder)
    assert other.use("shell", command="echo there") == "there\n"
    other.use("write", path="b", content="")


def test_a_prefix_does_not_reach_secrets_hooks_or_the_profile(anyy, agent, folder):
    anyy.configure('[tools]\nallow_commands = ["cat", "git diff"]')
    (folder / ".env").write_text("A=1")
    (folder / "plain").write_text("text")
    (folder / "innocent").symlink_to(".env")
    assert agent.use("shell", command="cat plain") == "text"
    for rest in (".env", ".e'n'v", ".en?", "innocent", "~/.ssh/id_rsa", anyy.paths.address):
        assert agent.is_asked("shell", command=f"cat {rest}"), rest
    assert agent.is_asked("shell", command="git diff --output=.git/hooks/pre-commit")


def test_reads_ask_outside_the_folder_and_before_secrets(agent, folder, tmp_path):
    (tmp_path / "project-2").mkdir()
    (tmp_path / "project-2/note").write_text("outside")
    (folder / "link").symlink_to(tmp_path / "project-2")
    (folder / ".env.example").write_text("A=")
    assert agent.use("read", path=".env.example") == "A="
    for path in ("../project-2/note", "link/note", "link/../none", ".env", "a/.ENV.local", "k.pem"):
        assert agent.is_asked("read", path=path), path
    assert agent.is_asked("grep", pattern="x", path="link")
    assert agent.is_asked("find", pattern="*", path="..")
    assert str(tmp_path / "project-2/note") in agent.ask("read", path="link/note")["title"]
    assert agent.approve()["text"] == "outside"


def test_a_loop_of_links_hides_no_way_out(agent, folder, tmp_path):
    (tmp_path / "outside").write_text("outside")
    (folder / "loop").symlink_to("loop")
    (folder / "up").symlink_to(tmp_path)
    assert "loop of links" in agent.fail("read", path="loop/../up/outside")


def test_the_home_folder_is_not_free(anyy, folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    for cwd in (folder, folder.parent):
        agent = Agent(anyy, cwd)
        assert agent.is_asked("read", path="diary")
        assert agent.ask("write", path="diary", content="x")["grant"] is None


def test_a_write_grant_covers_only_ordinary_files_in_the_folder(agent, folder, tmp_path):
    (tmp_path / "outside").write_text("mine")
    (folder / "up").symlink_to(tmp_path)
    (folder / "dangling").symlink_to(tmp_path / "new")
    (folder / "hook").symlink_to(".git/hooks/pre-commit")
    os.link(tmp_path / "outside", folder / "hard")
    assert agent.ask("write", path="a", content="one\n")["detail"].endswith("+one\n")
    agent.approve("session")

    agent.use("edit", path="a", old_text="one", new_text="two")
    agent.use("write", path="hard", content="changed")
    assert (tmp_path / "outside").read_text() == "mine"
    for path in ("../b", "up/b", "dangling", "hook", ".git/config", "sub/.GIT", ".envrc"):
        assert agent.is_asked("write", path=path, content="x"), path


def test_a_diff_that_changed_meanwhile_is_asked_again(agent, folder):
    (folder / "a").write_text("one\n")
    agent.ask("write", path="a", content="two\n")
    (folder / "a").write_text("by hand\n")
    assert "-by hand" in agent.approve_for_another()["detail"]
    assert (folder / "a").read_text() == "by hand\n"


def test_an_edit_tells_nothing_about_a_file_that_may_not_be_read(agent, folder, tmp_path):
    (tmp_path / "outside").write_text("pin 1234")
    (folder / ".env").write_text("A=1\nPASSWORD=hunter2\n")
    assert agent.is_asked("edit", path="../outside", old_text="pin 9", new_text="")
    assert "hunter2" not in agent.ask("edit", path=".env", old_text="A=1", new_text="A=2")["text"]


def test_the_profile_is_closed_to_file_tools_even_with_approvals_off(anyy, trusted, folder):
    paths = anyy.paths
    paths.keys.write_text("KEY=abc")
    other = paths.root.with_name("other")
    other.mkdir()
    (other / ".env").write_text("KEY=abc")
    sealed = [paths.keys, paths.address, paths.database, f"{paths.database}-shm", other / ".env"]
    for number, path in enumerate(sealed):
        os.link(path, folder / f"hard{number}")
        (folder / f"soft{number}").symlink_to(path)
        for name in (f"hard{number}", f"soft{number}"):
            assert "No file tool" in trusted.fail("read", path=name)
    assert "No file tool" in trusted.fail("edit", path="hard2", old_text="a", new_text="b")
    assert "No file tool" in trusted.fail("grep", pattern="a", path="hard0")
    for path in (paths.config, other / "config.toml", paths.objects / "ab/c"):
        assert "No file tool" in trusted.fail("write", path=str(path), content="")

    (folder / ".gitignore").hardlink_to(paths.database)
    for path in (folder, paths.home, paths.root):
        assert "abc" not in trusted.use("grep", pattern="KEY=|token|SQLite", path=str(path))
    assert is_locked(paths.database) and is_locked(f"{paths.database}-shm")


def test_a_file_swapped_for_the_database_is_neither_read_nor_closed(
    anyy, agent, folder, monkeypatch
):
    (folder / "a").write_text("plain")
    (folder / "database").hardlink_to(anyy.paths.database)
    real_open = os.open

    def swap_then_open(path, *arguments, **options):
        if path == folder / "a":
            (folder / "database").replace(path)
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(os, "open", swap_then_open)
    assert "changed while" in agent.fail("read", path="a")
    assert is_locked(anyy.paths.database)


def is_locked(path):
    """Asked from another process, since a process never conflicts with its own locks."""
    probe = (
        "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'r+b'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    )
    done = subprocess.run([sys.executable, "-Sc", probe, path], capture_output=True, text=True)
    return "BlockingIOError" in done.stderr


def test_settings_kept_in_the_working_folder_cannot_be_written_either(anyy, trusted, folder):
    anyy.paths.config.rename(folder / "anyy.toml")
    anyy.paths.config.symlink_to(folder / "anyy.toml")
    assert "No file tool" in trusted.fail("write", path="anyy.toml", content="")
