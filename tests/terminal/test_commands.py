"""Slash commands, pickers and approvals, in the real program."""

from anyy.ui.terminal import keys
from anyy.ui.terminal.approval import Approval
from anyy.ui.terminal.completion import Completion
from anyy.ui.terminal.editor import URWID_COMMANDS, Editor
from anyy.ui.terminal.keyboard import Keyboard
from anyy.ui.terminal.picker import Picker
from anyy.ui.terminal.session_picker import SessionPicker
from anyy.ui.terminal.transcript import Transcript
from anyy.ui.terminal.tree_picker import TreePicker
from tests.support.harness import eventually
from tests.terminal.emulator import DOWN, ENTER, ESC, PAGE_DOWN, TAB, UP, ctrl


def test_every_key_has_its_handler():
    handlers = [
        Keyboard,
        Transcript,
        Editor,
        Completion,
        Approval,
        Picker,
        SessionPicker,
        TreePicker,
    ]
    for bindings, handler in zip(keys.BINDINGS.values(), handlers, strict=True):
        assert all(
            each.action in URWID_COMMANDS or hasattr(handler, each.action) for each in bindings
        )


def test_model_effort_title_copy_and_help(terminal, model, session):
    model.pages["/v1/models"] = {"data": [{"id": "m"}, {"id": "other"}]}
    terminal.send("/provider").shows("Provider", "› test").type(ENTER).shows("test/other")
    terminal.type("oth", ENTER).shows("test/other · default")
    terminal.send("/effort").shows("medium").type(PAGE_DOWN, ENTER).shows("effort high")
    terminal.send("/rename Tides").shows("Tides ──")
    assert [session.get()[name] for name in ("model", "effort")] == ["test/other", "high"]

    terminal.send("go")
    call = model.next().say("Some **Markdown**")
    terminal.shows("Some Markdown").send("/sessions").shows("cannot open while work runs")
    terminal.send("/help").shows("/compact").type("retry").shows("Esc  ")
    terminal.type(ESC).shows("Enter steers")  # the picker took it, and the work goes on
    call.reply()
    terminal.shows("Ask anything").send("/copy").shows("Copied")
    assert terminal.clipboard == "Some **Markdown**"


def test_sessions_are_paged_searched_and_opened(anyy, launch):
    anyy.session(title="Oldest").exchange("word " * 30 + "about walruses", "They are large.")
    for number in range(60):
        anyy.session(title=f"Chat {number}")
    terminal = launch().shows("Ask anything").send("/sessions").shows("Chat 59")
    terminal.type(PAGE_DOWN * 4).shows("/61").type(PAGE_DOWN * 3).shows("Oldest")
    terminal.type("walrus").shows("1/1", "walruses").type(ENTER).shows("They are large.")
    terminal.send("/new scribe").shows("role scribe").hides("They are large.").type(ctrl("d"))
    terminal.process.wait(20)
    assert len(anyy.rpc("session.list", limit=100)["sessions"]) == 61  # no empty chat is left


def test_background_results_are_counted_until_read(terminal, anyy, model):
    anyy.rpc("schedule.create", prompt="Check the tide", at="2020-01-01T00:00:00Z")
    model.next().reply("High at noon.")
    terminal.shows("● Check the tide · done").until(lambda: terminal.bells == 1)
    terminal.shows("● 1 unread").send("/sessions").shows("· unread").type(TAB).hides("· unread")
    terminal.type(TAB).shows("· unread")
    terminal.type(ENTER).shows("High at noon.").hides("unread").hides("· done")
    eventually(lambda: not anyy.rpc("profile.subscribe")["unread"])

    model.echo()
    for prompt in ("One", "Two"):
        anyy.rpc("schedule.create", prompt=prompt, at="2020-01-01T00:00:00Z")
    terminal.shows("● 2 unread").send("/sessions").shows("· unread").type(ctrl("r")).hides("unread")
    assert not anyy.rpc("profile.subscribe")["unread"]


def test_the_tree_returns_a_message_and_keeps_its_branch(terminal, session, model):
    session.exchange("first", "one")
    session.exchange("second", "two")
    terminal.shows("two", "Ask anything").send("/tree").shows("you are here")
    terminal.type(UP, ENTER).holds("second").hides("two").type(" again", ENTER)
    model.next().reply("three")
    terminal.shows("three", "Ask anything").send("/tree").shows("├─ you: second", "╰─ you: second")
    terminal.type(UP, UP, "s").shows("being left: on").type(ENTER)
    call = model.next()
    assert call.is_summary
    call.reply("Notes on three.")
    terminal.shows("two", "Earlier work").type(ctrl("o")).shows("Notes on three.")
    assert "second again" not in terminal.text


def test_an_approval_is_shown_whole_or_says_that_it_is_not(terminal, model, session):
    terminal.resize(200, 9).send("go")
    model.next().use("shell", command="echo first\necho last")
    terminal.shows("? Run", "echo first", "echo last", "y once", "n deny").hides("Scroll")
    session.submit("waits")
    terminal.shows("waits", "Scroll to read all 3 rows")


def test_approvals_need_a_deliberate_answer(terminal, model, session, profile):
    terminal.send("go")
    model.next().use("write", path="a.txt", content="new line\n" * 30)
    terminal.shows("30 +new line", "a.txt?", "Allow once", "Scroll to read all")
    terminal.type(ENTER).shows("Choose an answer first")
    terminal.send("yes please").shows("steering   yes please")
    assert session.get()["status"] == "needs_input"
    terminal.send("No, too early")
    call = model.next()
    assert "No, too early" in call.results[0]
    assert not (profile.paths.workspace / "a.txt").exists()

    call.use("shell", command="true")
    terminal.shows("? Run").send("n not that")
    call = model.next()
    assert "not that" in call.results[-1] and "n not that" not in call.results[-1]

    call.use("shell", command="echo live; until [ -e gate ]; do sleep 0.05; done")
    terminal.shows("│ echo live", "Allow once").type("a draft", DOWN, ENTER).shows(
        "│ live", "Running"
    ).holds("a draft")
    (profile.paths.workspace / "gate").touch()
    model.next().use("write", path="b.txt", content="b")
    terminal.shows("b.txt?").type(ctrl("u")).send("Yes").shows("type its letter")
    assert not (profile.paths.workspace / "b.txt").exists()
    terminal.type(ctrl("u")).send("Y")
    model.next().reply("Done.")
    assert (profile.paths.workspace / "b.txt").exists()
    terminal.shows("Done.")
