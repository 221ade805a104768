"""Opening, scrolling, selecting and reconnecting, in the real program."""

import random
import re
import signal

from tests.terminal.emulator import CTRL_END, ENTER, PAGE_UP, ctrl
from tests.terminal.test_layout import noise


def test_opening_options(anyy, model, launch):
    model.echo()
    terminal = launch("--role", "scribe", "--no-tools", NO_COLOR="1", background="dark")
    terminal.shows("role scribe").send("`hello`").shows("echo: hello")
    assert model.calls[0].tools == []
    assert not re.search(rb"\x1b\[(\d+;)*[349][0-8][;m]", terminal.output)

    anyy.session()  # newer, but empty
    terminal = launch("--continue", background="light").shows("echo: hello", "role scribe")
    terminal.until(lambda: terminal.screen.buffer[terminal.find("› `hello`")[1]][9].bg == "eeeeee")
    assert launch("--resume", "nothing").shows("Error:").process.wait(20) == 1


def test_piped_input_is_answered_without_urwid(anyy, model, monkeypatch):
    model.echo()
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = anyy.run(stdin="hello")
    assert done.stdout == "echo: hello\n"
    assert "front_door" in done.stderr and "urwid" not in done.stderr


def test_scrolling_loads_older_pages_and_holds_still(session, model, launch):
    for number in range(40):
        session.exchange(f"question {number}", f"answer {number}")
    terminal = launch("--resume", session.id).shows("answer 39").send("more")
    call = model.next().say("start")
    terminal.shows("start").type(PAGE_UP).shows("↓ more")
    held = terminal.rows[:15]
    call.reply("\n\nline" * 100)
    terminal.shows("Ask anything")
    assert terminal.rows[:15] == held

    terminal.type(PAGE_UP * 20)
    terminal.shows("◆ anyy", "question 0").type(CTRL_END).shows("line").hides("↓ more")


def test_selecting_copies_and_clicking_unfolds(terminal, model):
    sentence = (
        "A sentence that is long enough to wrap over the edge of an eighty column screen, ok."
    )
    terminal.send("go")
    model.next().delta(reasoning_content="Pondering.").reply(f"{sentence}\n```\nif x:\n  y()\n```")
    terminal.shows("y()", "Ask anything").hides("Pondering")
    terminal.drag(terminal.find("A sentence"), (79, terminal.find("y()")[1])).shows("Copied")
    assert terminal.clipboard == f"{sentence}\n\nif x:\n  y()"
    terminal.drag(terminal.find("Thought"), terminal.find("Thought")).shows("Pondering.")


def test_it_starts_the_gateway_and_outlives_it(profile, model, launch):
    terminal = launch().shows("Ask anything").send("first")
    model.next().say("lost words")
    terminal.shows("lost words").type("second")
    profile.kill()
    terminal.shows("Lost the gateway").holds("second")
    profile.start_process()
    model.next().reply("one")
    terminal.shows("› first", "one").hides("lost words").hides("Working").holds("second")

    profile.kill()
    terminal.shows("Lost the gateway").type(ENTER)
    call = model.next()
    assert call.said == ["first", "second"]
    call.reply("two")
    terminal.shows("two")
    assert [terminal.text.count(f"› {text}") for text in ("first", "second")] == [1, 1]


def test_a_question_can_be_answered_after_the_gateway_was_lost(profile, model, launch):
    terminal = launch().shows("Ask anything").send("go")
    model.next().use("shell", command="true")
    terminal.shows("Allow once")
    profile.kill()
    terminal.shows("Lost the gateway").type(ENTER).shows("Waiting for your answer")
    profile.kill()
    terminal.shows("Lost the gateway").send("n not now")
    assert "not now" in model.next().results[0]


def test_no_size_and_a_hang_up_lose_no_draft(anyy, launch):
    terminal = launch().shows("Ask anything")
    terminal.report_size(0, 0).type("still here").holds("still here")
    terminal.process.send_signal(signal.SIGHUP)
    assert terminal.process.wait(20) == 0
    terminal.shows("Not sent:\nstill here")
    assert anyy.rpc("session.list")["sessions"] == []


def test_notices_and_failures_are_shown(anyy, session, model, launch):
    anyy.paths.config.write_text("model = ")
    session.submit("go")
    model.next().fail(401)
    session.until("idle")
    launch("--resume", session.id).shows("config.toml", "✗", "scripted 401")


def test_hostile_text_and_any_size_do_no_harm(terminal, model):
    chance = random.Random(1)
    terminal.send("go")
    call = model.next().delta(reasoning_content=noise(chance))
    for size in [(1, 1), (3, 40), (6, 3), (7, 4), (200, 2), (9, 9), (23, 11), (80, 24)]:
        call.say(noise(chance, 80))
        terminal.resize(*size).paste(noise(chance)).type(ctrl("o"), ctrl("t"), PAGE_UP, CTRL_END)
        drawn = len(terminal.output)
        terminal.type(ctrl("l")).until(lambda drawn=drawn: len(terminal.output) > drawn)
    call.say("\x1b]0;title\x07\x1b]52;c;aGk=\x07").use("ask_user", question="\x1b[2J *Sure*?")
    terminal.shows("? ␛[2J Sure?")
    assert terminal.clipboard is None
    assert terminal.screen.title == "anyy · go"


def test_an_answered_question_reads_as_conversation(terminal, model):
    terminal.send("book")
    model.next().use("ask_user", question="For **how many**?\n\n- two\n- more")
    terminal.shows("Your answer").send("four")
    model.next().reply("Booked.")
    terminal.shows("? For how many?", "more", "› four", "Booked.").hides("ask_user")
