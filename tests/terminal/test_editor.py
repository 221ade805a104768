"""Writing a message, in the real program."""

from tests.terminal.emulator import ALT_UP, BACKSPACE, DOWN, ENTER, LEFT, SHIFT_ENTER, TAB, UP, ctrl


def test_editing_keys_and_history(terminal, model):
    model.echo()
    terminal.type("one two", ctrl("w"), ctrl("a"), ctrl("y"), " ", ctrl("e"), ctrl("j"))
    terminal.type("日本語", LEFT, BACKSPACE, SHIFT_ENTER, "한글").holds("two one\n日\n한글語")
    assert terminal.screen.cursor.x == 6
    terminal.type(ctrl("e"), "👨‍👩‍👧🇯🇵", BACKSPACE, BACKSPACE, "!", ENTER).shows("echo: two one")
    assert model.calls[0].said == ["two one \n日\n한글語!"]

    terminal.type("new", UP).holds("two one\n日\n한글語!").type(DOWN).holds("new")
    terminal.hides("Working").type(ctrl("c")).holds("Ask anything").type(ctrl("c"))
    assert terminal.process.wait(20) == 0


def test_a_paste_never_submits(terminal, model):
    model.echo()
    terminal.type("a\rb\r").holds("a\nb\n")  # from a terminal that marks no paste
    terminal.paste("c\r\nd\r\x1b[A\x03\n").holds("a\nb\nc\nd\n␛[A␃\n")
    long = "line\n" * 20_000
    terminal.paste(long).shows("[text #1: 100,000 characters]")
    assert not model.calls
    terminal.type(ENTER).until(lambda: model.calls)
    assert model.calls[0].said == [f"a\nb\nc\nd\n␛[A␃\n{long}"]


def test_keys_that_arrive_together_still_send(terminal, model):
    model.echo()
    terminal.type("hello", ENTER).shows("echo: hello")
    assert b"\x1b[?2004$p" in terminal.output
    terminal.type("\x1b[?2004;1$y", "sl").holds("sl")  # the terminal says that it marks pastes
    terminal.type("ow", ENTER, "li").shows("echo: slow").holds("li")


def test_files_commands_and_skills_complete(terminal, model, profile):
    model.echo()
    (folder := profile.paths.workspace / "my docs").mkdir()
    (folder / "Report.md").write_text("hello")
    (skill := profile.paths.skills / "haiku").mkdir(parents=True)
    (skill / "SKILL.md").write_text(
        "---\nname: hai.ku\ndescription: Poems\n---\nFive, seven, five."
    )

    terminal.type("see @rep").shows("my docs/Report.md").type(TAB).holds('see @"my docs/Report.md"')
    terminal.type(ctrl("u"), "/att", ENTER, "my", TAB, TAB, ENTER).shows("+ Report.md")
    terminal.type(BACKSPACE).hides("Report.md")
    terminal.type("/hai").shows("Poems").type(TAB, "rain", ENTER).shows("› /hai.ku rain", "echo:")
    assert "Five, seven, five." in model.calls[0].said[0]


def test_a_waiting_skill_returns_as_it_was_typed(terminal, model, profile):
    for name, head in (("haiku", "description: Poems"), ("broken", "")):
        (skill := profile.paths.skills / name).mkdir(parents=True)
        (skill / "SKILL.md").write_text(f"---\nname: {name}\n{head}\n---\nFive, seven, five.")
    terminal.send("go")
    first = model.next()
    terminal.type("/").shows("The skill broken is not loaded").type("haiku rain", ENTER)
    terminal.shows("steering   /haiku rain").hides("<skill")
    terminal.type(ALT_UP).holds("/haiku rain").type(ENTER).shows("steering   /haiku rain")
    first.reply("ok")
    assert model.next().said[-1].count("Five, seven, five.") == 1


def test_a_refused_send_keeps_the_draft(terminal, model):
    terminal.send("/goal win").shows("There is no command or skill /goal").holds("/goal win")
    terminal.type(ctrl("u")).send("/attach nope").shows("There is no file").holds("/attach nope")
    terminal.type(ctrl("u")).paste("x" * 4_000_001).shows("[text #1").type(ENTER)
    terminal.shows("✗", "4,000,001 characters]")
    assert not model.calls


def test_the_outside_editor(session, launch):
    terminal = launch("--resume", session.id, EDITOR="sed -i.old s/cat/dog/").shows("Ask anything")
    terminal.type("a cat", ctrl("g")).holds("a dog").type(ctrl("j"), "too").holds("a dog\ntoo")
