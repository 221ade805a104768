import json
import stat
import subprocess
import sys
import tomllib
import zipfile
from contextlib import closing

import psutil
import pytest
from click.testing import CliRunner

from anyy.cli.main import cli
from anyy.conversation.state import CallState, Process
from anyy.store import changes, database, sessions
from anyy.store.backup import creating
from anyy.store.backup.keyless import config_without_keys
from tests.history.support import NOTE, NOTE_HASH, NOTE_OBJECT, sql, with_note
from tests.sessions.test_attachments import upload
from tests.support.harness import Conversation, Harness


def backup(harness, *arguments):
    home = {"ANYY_HOME": str(harness.paths.home)}
    return CliRunner().invoke(
        cli, ["backup", *map(str, arguments)], env=home, catch_exceptions=False
    )


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def files_of(harness):
    found = harness.paths.root.rglob("*")
    return {path: path.read_bytes() for path in found if path.is_file() and path.suffix != ".lock"}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "anyy.zip"


@pytest.fixture
def elsewhere(tmp_path, model):
    """An empty profile in another home."""
    harness = Harness(tmp_path / "other", model)
    harness.paths.config.unlink()
    yield harness
    harness.stop()


def test_a_profile_comes_back_whole(anyy, session, elsewhere, file, tmp_path):
    with_note(session)
    session.rpc("label", entry_id=session.get()["head_id"], label="good")
    write(anyy.paths.memory / "USER.md", "Likes 東京")
    write(anyy.paths.roles / "poet" / "SOUL.md", "Rhyme.")
    write(tmp_path / "dotfiles" / "run.sh", "true").chmod(0o755)
    (tmp_path / "dotfiles" / "loop").symlink_to(tmp_path / "dotfiles")
    anyy.paths.skills.mkdir()
    (anyy.paths.skills / "linked").symlink_to(tmp_path / "dotfiles")

    created = anyy.run("backup", "create", file)
    assert "Saved 1 session" in created.stdout and "Packing" in created.stderr
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "Restored 1 session" in backup(elsewhere, "restore", file).stdout

    restored = Conversation(elsewhere.start(), session.id)
    assert restored.entries() == session.entries()
    assert restored.get()["cwd"] == str(elsewhere.paths.workspace)
    assert elsewhere.rpc("object.get", hash=NOTE_HASH) == {"data": NOTE["data"]}
    assert len(elsewhere.rpc("session.search", query="seen")["hits"]) == 1
    for name in ("config.toml", "memory/USER.md", "roles/poet/SOUL.md", "skills/linked/run.sh"):
        assert (elsewhere.paths.root / name).read_text() == (anyy.paths.root / name).read_text()
    assert subprocess.run(["test", "-x", elsewhere.paths.skills / "linked/run.sh"]).returncode == 0
    assert "a note" in restored.exchange("again").said[0]


def test_keys_are_left_out_unless_asked_for(profile, elsewhere, file):
    write(profile.paths.keys, "WORK_KEY=secret-in-env\n")
    write(profile.paths.skills / "s" / ".env", "KEY=secret-in-skill\n")
    (profile.paths.skills / "s" / "keys").symlink_to(profile.paths.keys)
    profile.configure('# was secret-in-env\n[mcp.a]\nurl = "https://h/mcp?key=secret-in-url"')

    assert "Keys were left out: .env, mcp.a.url" in backup(profile, "create", file).stdout
    with zipfile.ZipFile(file) as zipped:
        assert not any(b"secret" in zipped.read(name) for name in zipped.namelist())
    write(elsewhere.paths.keys, "MINE=1")
    assert "Keys were left out" in backup(elsewhere, "restore", file).stdout
    assert elsewhere.paths.keys.read_text() == "MINE=1"

    backup(profile, "create", file, "--with-keys", "--force")
    backup(elsewhere, "restore", file, "--force")
    assert elsewhere.paths.keys.read_text() == profile.paths.keys.read_text()
    assert elsewhere.paths.config.read_text() == profile.paths.config.read_text()


def test_keys_are_found_wherever_a_server_takes_them(profile):
    profile.paths.config.write_text(
        """
        [MCP.a]  # mine
        Env = { TOKEN = "secret1", FROM = "${FROM}" }
        args = ["--api-key", "secret2", "--token=secret3", "postgres://me:secret4@db/x", "-y"]
        [MCP.b.headers]
        Authorization = "Bearer secret5"
        [MCP.c]
        args = ["--token", "${T}", "https://h/?key=${K}"]
        [tools.search]
        url = "https://me:secret6@h/"
        [[mistaken]]
        api_key = "secret7"
        """
    )
    text, places = config_without_keys(profile.paths)
    assert "secret" not in text and "# mine" in text
    assert places == [
        "MCP.a.Env.TOKEN",
        "MCP.a.args",
        "MCP.b.headers.Authorization",
        "tools.search.url",
        "mistaken.api_key",
    ]
    kept = tomllib.loads(text)["MCP"]["a"]
    assert (kept["Env"]["FROM"], kept["args"][0], kept["args"][-1]) == (
        "${FROM}",
        "--api-key",
        "-y",
    )


def test_settings_that_cannot_be_read_are_backed_up_only_with_their_keys(profile, file):
    profile.paths.config.write_text('env = { TOKEN = "secret"')
    assert "Correct it, or add --with-keys" in backup(profile, "create", file).stderr
    assert not list(file.parent.glob("*anyy*"))
    assert backup(profile, "create", file, "--with-keys").exit_code == 0


def test_a_backup_is_consistent_while_sessions_are_written_and_deleted(
    anyy, session, elsewhere, file
):
    with_note(session)
    other, steps = anyy.session(), []
    write(anyy.paths.memory / "USER.md", "packed before the objects")

    def meanwhile(step, _done, _total):
        if step == "Packing" and not steps:
            steps.append(other.exchange("during"))
            session.rpc("delete")

    manifest = creating.create(anyy.paths, file, with_keys=False, progress=meanwhile)
    assert (manifest.sessions, manifest.missing) == (1, [])
    backup(elsewhere, "restore", file)
    assert Conversation(elsewhere.start(), other.id).entries() == other.entries()


def test_history_is_copied_as_of_one_instant(anyy, session, elsewhere, file, monkeypatch):
    monkeypatch.setattr(creating, "PAGES_PER_STEP", 8)
    session.exchange("before")
    entries = session.entries()

    def meanwhile(step, _done, _total):
        if step == "Copying history":
            session.exchange("during")

    creating.create(anyy.paths, file, with_keys=False, progress=meanwhile)
    backup(elsewhere, "restore", file)
    assert Conversation(elsewhere.start(), session.id).entries() == entries != session.entries()


def test_an_object_that_the_profile_lost_is_named(anyy, session, elsewhere, file):
    with_note(session)
    (anyy.paths.root / NOTE_OBJECT).unlink()
    assert f"had lost {NOTE_OBJECT}" in backup(anyy, "create", file).stdout
    assert backup(elsewhere, "restore", file).exit_code == 0


def test_unfinished_work_is_held(anyy, session, model, elsewhere, file):
    running = session.submit("work")
    model.next()
    session.submit("then this")
    asking = anyy.session()
    asking.submit("ask me")
    model.next().use("ask_user", question="Which?")
    asking.until("needs_input")
    backup(anyy, "create", file)
    backup(elsewhere, "restore", file)

    restored = Conversation(elsewhere.start(), session.id)
    assert "when the backup was made" in restored.wait(running)["error"]
    assert [each["held"] for each in restored.until("idle")["queue"]["follow_up"]] == [True]
    assert Conversation(elsewhere, asking.id).get()["question"]["text"] == "Which?"
    assert len(model.calls) == 2
    restored.rpc("continue")
    assert model.next().said == ["work", "then this"]


def test_schedules_come_back_paused(anyy, elsewhere, file):
    anyy.rpc("schedule.create", prompt="tick", every_s=3_600)
    backup(anyy, "create", file)
    backup(elsewhere, "restore", file)
    (schedule,) = elsewhere.start().rpc("schedule.list")["schedules"]
    assert schedule["paused"] and schedule["cwd"] == str(elsewhere.paths.workspace)


def test_unsent_channel_messages_are_not_sent_again(profile, elsewhere, file):
    with closing(database.open_writer(profile.paths.database)) as db:
        db.execute("INSERT INTO outbox (chat, text) VALUES ('telegram:1', 'stale')")
    backup(profile, "create", file)
    assert backup(elsewhere, "restore", file).exit_code == 0
    assert sql(elsewhere, "SELECT count(*) FROM outbox") == 0


def test_a_restored_profile_leaves_the_processes_of_the_original_alone(
    anyy, session, model, elsewhere, file
):
    running = session.submit("work")
    model.next()
    anyy.stop()
    waiting = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE, start_new_session=True) as child:
        with closing(database.open_writer(anyy.paths.database)) as db:
            state = sessions.load(db, session.id)
            process = Process(child.pid, psutil.Process(child.pid).create_time())
            state.execution.calls["call"] = CallState(started=True, processes=[process])
            changes.save_session(db, state)
        backup(anyy, "create", file)
        backup(elsewhere, "restore", file)
        assert Conversation(elsewhere.start(), session.id).wait(running)["outcome"] == "failed"
    assert child.returncode == 0


def test_existing_data_is_replaced_only_when_asked_and_is_kept(anyy, session, file):
    session.exchange("old")
    backup(anyy, "create", file)
    assert "exists" in backup(anyy, "create", file).stderr
    session.exchange("new")
    write(anyy.paths.memory / "USER.md", "newer")
    assert "gateway stop" in backup(anyy, "restore", file, "--force").stderr
    anyy.stop()

    history = anyy.paths.database.read_bytes()
    refused = backup(anyy, "restore", file)
    assert refused.exit_code == 1 and "state.db, config.toml, memory" in refused.stderr
    assert anyy.paths.database.read_bytes() == history

    backup(anyy, "restore", file, "--force")
    (aside,) = anyy.paths.root.glob("replaced-*")
    assert (aside / "state.db").read_bytes() == history
    assert (aside / "memory/USER.md").read_text() == "newer" and not anyy.paths.memory.exists()
    anyy.start()
    assert session.transcript() == [("user", "old"), ("assistant", "ok")]


def test_a_gateway_that_was_only_started_leaves_nothing_to_ask_about(anyy, elsewhere, file):
    backup(anyy, "create", file)
    elsewhere.start().stop()
    assert backup(elsewhere, "restore", file).exit_code == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 500,
        lambda data: data[:8192] + b"\xff" * (len(data) - 8192),
        lambda data: data[: len(data) // 2],
        lambda data: b"",
    ],
)
def test_restoring_is_the_way_out_of_a_damaged_history(anyy, session, file, damage):
    with_note(session)
    entries = session.entries()
    backup(anyy, "create", file)
    anyy.stop()
    damaged = damage(anyy.paths.database.read_bytes())
    anyy.paths.database.write_bytes(damaged)
    write(anyy.paths.memory / "USER.md", "learnt since")
    assert "is damaged" in backup(anyy, "create", file, "--force").stderr

    assert "Only the history was damaged" in backup(anyy, "restore", file).stdout
    assert [path.read_bytes() for path in anyy.paths.root.glob("replaced-*/state.db")] == [damaged]
    assert (anyy.paths.memory / "USER.md").read_text() == "learnt since"
    anyy.start()
    assert session.entries() == entries


def test_a_bad_archive_changes_nothing(anyy, session, file, tmp_path):
    with_note(session)
    backup(anyy, "create", file)
    anyy.stop()
    good, before = file.read_bytes(), files_of(anyy)
    with zipfile.ZipFile(file) as zipped:
        members = {name: zipped.read(name) for name in zipped.namelist()}
    newer = json.loads(members["anyy-backup.json"]) | {"format": 99}

    def refusal():
        result = backup(anyy, "restore", file, "--force")
        assert result.exit_code == 1 and files_of(anyy) == before
        return result.stderr

    for changed, words in [
        ({"../outside": b"x"}, "not a path inside"),
        ({"skills/../../outside": b"x"}, "not a path inside"),
        ({f"{tmp_path}/outside": b"x"}, "not a path inside"),
        ({"gateway.json": b"x"}, "not a path inside"),
        ({"skills/a": b"x", "skills/a/b": b"x"}, "Cannot restore"),
        ({"anyy-backup.json": None}, "no anyy-backup.json"),
        ({"anyy-backup.json": b"[]"}, "not a whole"),
        ({"anyy-backup.json": json.dumps(newer)}, "Upgrade anyy"),
        ({"state.db": None}, "state.db is damaged"),
        ({"state.db": members["state.db"][:20_000]}, "state.db is damaged"),
        ({NOTE_OBJECT: None}, "it lacks objects/"),
        ({NOTE_OBJECT: b"forged"}, "another content"),
    ]:
        with zipfile.ZipFile(file, "w") as zipped:
            for name, data in (members | changed).items():
                if data is not None:
                    zipped.writestr(name, data)
        assert words in refusal()
    middle = len(good) // 2
    for data in (b"", good[:middle], good[:middle] + bytes(64) + good[middle + 64 :]):
        file.write_bytes(data)
        assert "not a whole anyy backup" in refusal()
    assert list(tmp_path.rglob("outside")) == []


def test_an_altered_object_spoils_neither_a_backup_nor_a_later_attachment(anyy, model, tmp_path):
    def attach():
        session = anyy.session()
        session.wait(session.submit("see", attachments=[upload("a.txt", b"teh cat")]))

    model.echo()
    attach()
    next(anyy.paths.objects.glob("*/*")).write_text("the dog")
    assert "had lost" in anyy.run("backup", "create", tmp_path / "a.zip").stdout
    assert anyy.run("--profile", "new", "backup", "restore", tmp_path / "a.zip").returncode == 0
    attach()
    assert "teh cat" in model.calls[-1].said[-1]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_cannot_be_packed_is_named(profile, tmp_path):
    profile.paths.memory.mkdir()
    (profile.paths.memory / "caf\udce9.md").touch()
    done = profile.run("backup", "create", tmp_path / "a.zip")
    assert done.returncode == 1 and "memory/caf" in done.stderr and "Rename" in done.stderr
