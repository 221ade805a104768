import pytest

from anyy.conversation.errors import Invalid, NotFound
from anyy.profile import files


@pytest.fixture
def notes(anyy):
    anyy.paths.memory.mkdir()
    return anyy.paths.memory / "MEMORY.md"


def test_a_note_shows_in_the_transcript_and_reaches_later_sessions(anyy, agent, model):
    assert "Added: - Likes tea" in agent.use(
        "memory", action="add", target="user", text="Likes\ntea"
    )
    assert agent.result["diff"].endswith("+- Likes tea\n")
    assert "already" in agent.use("memory", action="add", target="user", text="- likes tea")
    model.script = None
    assert "- Likes tea" in anyy.session().exchange("hi").system


def test_a_file_keeps_the_form_that_its_owner_gave_it(agent, notes):
    written = notes.with_name("Memory.md")
    written.write_bytes("\ufeff# Mine\r\n\r\n  * old ca\u0301r\r\n* old cat\r\nby hand".encode())
    assert "Several" in agent.fail("memory", action="remove", old_text="old")
    assert "by hand" in agent.fail("memory", action="remove", old_text="dog")
    assert "give `old_text`" in agent.fail("memory", action="remove", old_text="- ")
    agent.use("memory", action="replace", old_text="cár", text="new bike")
    assert "Removed: * old cat" in agent.use("memory", action="remove", old_text="Old Cat")
    agent.use("memory", action="add", text="last")
    assert (
        written.read_bytes().decode() == "\ufeff# Mine\r\n\r\n  * new bike\r\nby hand\r\n- last\r\n"
    )
    assert len(list(notes.parent.iterdir())) == 1


def test_a_full_memory_is_reported_never_cut_and_may_shrink(agent, notes, model):
    text = "".join(f"- note {n} {'x' * 90}\n" for n in range(100))
    notes.write_text(text)
    assert "is full" in agent.fail("memory", action="add", text="more")
    assert notes.read_text() == text and text.strip() in model.calls[-1].system
    agent.use("memory", action="remove", old_text="note 99")


def test_an_edit_by_hand_during_a_change_is_kept(agent, notes, monkeypatch):
    write = files.write_durably

    def write_while_the_user_saves(path, data):
        monkeypatch.setattr(files, "write_durably", write)
        notes.write_text("by hand\n")
        write(path, data)

    monkeypatch.setattr(files, "write_durably", write_while_the_user_saves)
    agent.use("memory", action="add", text="by tool")
    assert notes.read_text() == "by hand\n- by tool\n"


def test_sessions_that_remember_at_once_lose_nothing(anyy, model, notes):
    def script(call):
        if call.results:
            call.reply("done")
        else:
            call.use("memory", action="add", text=call.said[-1])

    model.script = script
    sessions = [anyy.session() for _ in range(10)]
    for submission in [each.submit(f"fact {n}") for n, each in enumerate(sessions)]:
        anyy.rpc("session.wait", submission_id=submission)
    assert sorted(notes.read_text().splitlines()) == [f"- fact {n}" for n in range(10)]


def test_a_file_in_another_encoding_is_left_alone(agent, notes):
    notes.write_text("mine", encoding="utf-16")
    assert "Save it as UTF-8" in agent.fail("memory", action="add", text="more")
    assert notes.read_text(encoding="utf-16") == "mine"


def test_a_role_is_found_as_people_save_it(anyy, folder):
    (anyy.paths.roles / "Running Coach").mkdir(parents=True)
    (anyy.paths.roles / "Running Coach/soul.md").write_bytes(b"\xef\xbb\xbf\r\nCoach.\r\nRun.\r\n")
    (folder / "AGENTS.md").write_text("Use tabs.")
    system = anyy.session(role="running coach", cwd=str(folder)).exchange("hi").system
    assert system.startswith("Coach.\nRun.\n") and "Use tabs." in system
    assert "scribe" in anyy.session(role="Scribe").exchange("hi").system

    (anyy.paths.roles / "blank").mkdir()
    with pytest.raises(Invalid, match=r"blank/SOUL\.md"):
        anyy.session(role="blank")
    with pytest.raises(NotFound, match="default, Running Coach, scribe"):
        anyy.session(role="poet")
    assert "Running Coach  Coach. Run." in anyy.run("roles", "list").stdout
