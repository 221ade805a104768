"""Follow-ups, steering and stopping."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.chromium import PHONE

NOTE = {"name": "note.txt", "media_type": "text/plain", "data": "aGk="}


@pytest.fixture
def call(tab, model):
    """The model call of a reply that `tab` shows under way."""
    tab.send("first")
    streaming = model.next().say("so far")
    expect(tab.replies).to_have_text(["so far"])
    return streaming


def test_follow_ups_wait_above_the_box_and_can_be_steered_or_deleted(tab, session, model, call):
    for text in ("later", "now", "never"):
        tab.send(text)
    expect(tab.follow_ups.filter(has=tab.button("Steer"))).to_contain_text(
        ["later", "now", "never"]
    )

    tab.button("Delete", tab.follow_ups.nth(2)).click()
    tab.button("Steer", tab.follow_ups.nth(1)).click()
    expect(tab.steering).to_contain_text(["now"])
    expect(tab.follow_ups).to_contain_text(["later"])
    assert session.waiting() == ["now", "later"]

    model.echo()
    call.reply()
    expect(tab.replies).to_have_text(["so far", "echo: now", "echo: later"])
    expect(tab.steering.or_(tab.follow_ups)).to_have_count(0)


def test_an_edit_keeps_attachments_unless_removed_and_cancelling_changes_nothing(
    tab, session, call
):
    def waiting():
        [each] = session.rpc("queue.list")["follow_up"]
        return each["text"], [file["name"] for file in each["attachments"]]

    session.submit("old", attachments=[NOTE, NOTE | {"name": "other.txt"}])
    tab.button("Edit").click()
    tab.editor.fill("abandoned")
    tab.button("Remove note.txt").click()
    tab.editor.press("Escape")
    expect(tab.editor).to_be_hidden()
    assert waiting() == ("old", ["note.txt", "other.txt"])
    assert tab.sent("session.abort") == []

    tab.button("Edit").click()
    tab.editor.fill("new")
    tab.button("Remove other.txt").click()
    tab.button("Save").click()
    expect(tab.editor).to_be_hidden()
    assert waiting() == ("new", ["note.txt"])


def test_a_conflict_refreshes_the_queue_and_keeps_both_drafts(tab, session, model, call):
    submission = session.submit("old")
    tab.box.fill("unsent")
    tab.button("Edit").click()
    tab.editor.fill("mine")
    session.rpc("queue.update", submission_id=submission, text="theirs")
    tab.button("Save").click()
    expect(tab.text("changed elsewhere")).to_be_visible()
    expect(tab.follow_ups).to_contain_text(["theirs"])

    tab.hold_requests()
    tab.button("Save").click()
    call.reply()
    assert model.next().said[-1] == "theirs"
    tab.release_requests()
    expect(tab.text("no longer waits")).to_be_visible()
    expect(tab.follow_ups).to_have_count(0)

    tab.page.reload()
    expect(tab.editor).to_have_value("mine")
    expect(tab.box).to_have_value("unsent")
    tab.button("Queue as new").click()
    expect(tab.follow_ups).to_contain_text(["mine"])


def test_escape_stops_and_keeps_the_queue_until_continue(tab, session, model, call):
    session.submit("next")
    tab.page.keyboard.press("Escape")
    expect(tab.text("One message is held")).to_be_visible()
    expect(tab.replies).to_have_text(["so far"])
    assert (session.get()["status"], session.waiting()) == ("idle", ["next"])

    tab.page.keyboard.press("Escape")
    assert len(tab.sent("session.abort")) == 1
    model.echo()
    tab.button("Continue").click()
    expect(tab.replies).to_have_text(["so far", "echo: next"])


def test_a_late_escape_does_not_stop_the_next_reply(tab, session, model, call):
    following = session.submit("next")
    tab.hold_requests()
    tab.page.keyboard.press("Escape")
    call.reply()
    successor = model.next()
    tab.release_requests()
    tab.send("behind the stop")
    expect(tab.button("Steer", tab.follow_ups.filter(has_text="behind"))).to_be_visible()

    successor.reply("whole")
    assert len(tab.sent("session.abort")) == 1
    assert session.wait(following)["outcome"] == "completed"


def test_overlays_and_input_methods_take_their_keys_first(tab, call):
    tab.page.get_by_role("button", name="Model and effort").click()
    expect(tab.page.get_by_role("dialog")).to_be_visible()
    tab.page.keyboard.press("Escape")
    expect(tab.page.get_by_role("dialog")).to_be_hidden()

    tab.page.keyboard.press("Control+k")
    expect(tab.page.get_by_role("searchbox")).to_be_focused()
    tab.page.keyboard.type("word")
    tab.page.keyboard.press("Escape")
    expect(tab.page.get_by_role("searchbox")).to_have_value("")

    tab.box.fill("にほん")
    for key in ("Enter", "Escape"):
        tab.box.dispatch_event("keydown", {"key": key, "isComposing": True})
        tab.box.dispatch_event("keydown", {"key": key, "keyCode": 229})
    expect(tab.box).to_have_value("にほん")
    assert (tab.sent("session.abort"), len(tab.sent("session.submit"))) == ([], 1)


def test_a_phone_has_a_stop_control_and_a_drawer(new_browser, session, model):
    phone = new_browser(PHONE).open(session)
    phone.box.fill("one")
    phone.box.press("Enter")
    expect(phone.box).to_have_value("one\n")
    phone.button("Send").tap()
    model.next().say("wide " + "x" * 300 + "\n```\n" + "y" * 300)
    expect(phone.replies).to_contain_text(["wide"])
    assert phone.page.evaluate("document.documentElement.scrollWidth") == 390

    expect(phone.button("Sessions").locator(".dot")).to_have_count(0)
    phone.anyy.session().exchange("two")
    expect(phone.button("Sessions").locator(".dot")).to_be_visible()
    phone.button("Sessions").tap()
    expect(phone.sessions).to_have_text(["two", "one"])
    phone.page.keyboard.press("Escape")
    expect(phone.sessions).to_have_count(0)
    assert phone.sent("session.abort") == []
    phone.button("Stop").tap()
    session.until("idle")
    assert session.entries()[-1]["ending"] == "aborted"
