"""Sending, steering and stopping, in the real program."""

import os
import signal
import time

from anyy.client.wire import find_gateway
from anyy.gateway.connection import Connection
from tests.terminal.emulator import ALT_ENTER, ALT_UP, ENTER, ESC, UP, ctrl


def test_enter_steers_and_alt_enter_follows_up(terminal, model, session):
    terminal.send("first")
    call = model.next().say("Streaming **now**")
    terminal.shows("› first", "Streaming now", "Working")
    terminal.send("later", ALT_ENTER).shows("follow-up  later")
    terminal.send("sooner").shows("steering   sooner")
    assert terminal.find("sooner")[1] < terminal.find("later")[1]

    call.reply()
    for text in ("sooner", "later"):
        call = model.next()
        assert call.said[-1] == text
        call.reply(f"did {text}")
    terminal.shows("did sooner", "did later", "Ask anything")


def test_taking_back_and_the_two_ways_to_stop(terminal, model, session, profile):
    (profile.paths.workspace / "notes.txt").write_text("hello")
    terminal.send("go")
    model.next().say("half")
    terminal.shows("half").send("/attach notes.txt").shows("+ notes.txt")
    terminal.type("two", ALT_ENTER).shows("follow-up  two + notes.txt")
    terminal.send("one").shows("steering   one")

    terminal.type("draft", ALT_UP).holds("+ notes.txt\none\n\ntwo\n\ndraft")
    assert (session.waiting(), session.get()["status"]) == ([], "running")

    terminal.type(ENTER).shows("steering   one two draft + notes.txt")
    terminal.type(ctrl("c")).shows("Stopped", "steering, held", "Enter continues")
    assert session.waiting() == ["one\n\ntwo\n\ndraft"]

    terminal.type(ENTER)
    model.next().say("again")
    terminal.shows("again").send("back", ALT_ENTER).shows("follow-up  back")
    terminal.type(ESC).holds("back")
    assert session.until("idle")["queue"] == {"steering": [], "follow_up": []}

    terminal.hides("Working").type(ctrl("c")).shows("Enter continues").type(ENTER)
    model.next().reply("the rest")
    terminal.shows("the rest", "Ask anything").type(UP).holds("back")


def test_a_stop_before_any_text_is_marked_until_the_work_goes_on(terminal, model):
    terminal.send("go")
    model.next()
    terminal.shows("Working").type(ESC).shows("■ Stopped").type(ENTER)
    model.next().reply("Here.")
    terminal.shows("Here.").hides("Stopped")


def test_alt_enter_split_over_two_reads_is_not_escape(terminal, model, session):
    terminal.send("go")
    model.next().say("half")
    terminal.shows("half").send("next", ESC)
    time.sleep(0.02)  # the gap under test
    terminal.type(ENTER).shows("follow-up  next")
    assert session.get()["status"] == "running"


def test_a_late_escape_never_stops_a_later_turn(terminal, model, session):
    terminal.send("go")
    call = model.next().say("half")
    terminal.shows("half").send("waits", ALT_ENTER).shows("follow-up  waits")
    terminal.process.send_signal(signal.SIGSTOP)
    session.submit("returns")
    terminal.type(ESC)
    call.reply()
    later = model.next()
    terminal.process.send_signal(signal.SIGCONT)
    terminal.holds("returns").type(ctrl("u")).send("/rename After").shows("After ──")
    later.reply("finished")
    terminal.shows("finished").hides("Working")
    assert "Stopped" not in terminal.text


def test_nothing_is_lost_or_doubled_while_the_gateway_hangs(profile, model, launch):
    session = profile.start_process().session()
    terminal = launch("--resume", session.id).shows("Ask anything").send("go")
    model.next()
    terminal.send("waits", ALT_ENTER).shows("follow-up  waits")
    os.kill(find_gateway(profile.paths).pid, signal.SIGSTOP)
    terminal.type(ALT_UP).send("unconfirmed").shows("sending    unconfirmed", "follow-up  waits")
    assert "waits" not in terminal.draft
    profile.kill()
    profile.start_process()
    terminal.holds("waits").hides("sending")
    sent = session.waiting() + [text for _, text in session.transcript()]
    assert sorted(sent) == ["go", "unconfirmed"]


def test_a_lost_confirmation_doubles_and_loses_nothing(terminal, model, session, monkeypatch):
    send, to_lose = Connection.send, [b'"result":{"submission_id"', b'"result":{"inputs"']

    def lose_once(connection, frame):
        if to_lose and to_lose[0] in frame:
            del to_lose[0]
            connection.socket.transport.abort()
        else:
            send(connection, frame)

    monkeypatch.setattr(Connection, "send", lose_once)
    terminal.send("once").shows("› once", "Enter steers").send("waits", ALT_ENTER).shows(
        "follow-up  waits"
    )
    terminal.type(ALT_UP).holds("waits")
    assert (to_lose, session.waiting(), session.transcript()) == ([], [], [("user", "once")])


def test_escape_in_a_retry_wait_leaves_the_queue(anyy, model, launch):
    anyy.configure("[retry]\nbase_delay_s = 50")
    session = anyy.restart().session()
    terminal = launch("--resume", session.id).shows("Ask anything").send("go")
    model.next().fail(503)
    terminal.shows("retry 1/3 in", "scripted 503").send("later", ALT_ENTER).shows("follow-up")
    terminal.type(ESC).shows("follow-up, held", "✗", "scripted 503")
    assert (session.waiting(), len(model.calls)) == (["later"], 1)


def test_questions_ring_and_are_answered_in_place(terminal, model):
    terminal.send("go")
    model.next().use("ask_user", question="Which colour?")
    terminal.shows("? Which colour?", "Your answer").until(lambda: terminal.bells == 1)
    terminal.send("/tree").shows("/tree cannot open while a question waits")
    terminal.send("/sessions").shows("Chats", "needs an answer").type(ESC).shows("Your answer")
    terminal.send("teal")
    call = model.next()
    assert call.results == ["teal"]
    call.reply("Teal it is.")
    terminal.shows("Teal it is.")


def test_quitting_leaves_work_running_and_restores_the_terminal(terminal, model, session):
    terminal.send("go")
    model.next().say("half")
    terminal.shows("half").send("/exit")
    assert terminal.process.wait(20) == 0
    terminal.shows(f"The work goes on. Resume with: anyy --resume {session.id}")
    assert terminal.is_restored
    assert session.get()["status"] == "running"
