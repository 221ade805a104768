"""Nothing is lost or doubled by a reload, a dropped connection or a second client."""

from playwright.sync_api import expect

NOTE = {"name": "note.txt", "mimeType": "text/plain", "buffer": b"the note's words"}


def test_drafts_belong_to_their_session_and_outlast_a_reload(anyy, tab, model):
    anyy.session(title="Other")
    tab.box.fill("half a thought")
    tab.page.locator("input[type=file]").set_input_files(NOTE)
    tab.sessions.get_by_text("Other").click()
    expect(tab.box).to_have_value("")
    tab.page.go_back()
    tab.page.reload()

    expect(tab.box).to_have_value("half a thought")
    tab.button("Send").click()
    assert "the note's words" in model.next().said[0]
    expect(tab.follow_ups).to_have_count(0)
    tab.page.reload()
    expect(tab.said).to_have_text(["half a thought"])
    expect(tab.box).to_have_value("")


def test_a_message_whose_acknowledgement_was_lost_arrives_once(tab, session, model):
    tab.lose_replies()
    tab.send("once")
    model.next().reply("heard")
    session.until("idle")
    tab.drop_connection()

    expect(tab.replies).to_have_text(["heard"])
    expect(tab.follow_ups).to_have_count(0)
    first, second = tab.sent("session.submit")
    assert first == second
    assert session.transcript() == [("user", "once"), ("assistant", "heard")]


def test_a_message_sent_while_the_gateway_is_down_goes_when_it_is_back(anyy, tab, model):
    anyy.stop()
    expect(tab.text("Reconnecting")).to_be_visible()
    tab.page.get_by_title("Rename").click()
    tab.page.keyboard.type("Offline\n")
    expect(tab.toast).to_contain_text("not connected")
    tab.send("anyone?")
    expect(tab.text("Sends once connected")).to_be_visible()
    model.echo()
    anyy.start()
    expect(tab.replies).to_have_text(["echo: anyone?"])
    expect(tab.text("Reconnecting")).to_be_hidden()
    assert not tab.toast.is_visible()


def test_a_message_on_its_way_at_a_reload_arrives_from_any_page(tab, model):
    tab.hold_requests()
    tab.send("in flight")
    tab.open()
    assert model.next().said == ["in flight"]


def test_keys_typed_straight_after_enter_start_a_new_message(tab, session, model):
    model.echo()
    tab.box.press_sequentially("one\ntwo\nthree")
    expect(tab.replies).to_have_text(["echo: one", "echo: two"])
    expect(tab.box).to_have_value("three")


def test_a_refused_message_comes_back_to_the_box(tab, session):
    tab.page.locator("input[type=file]").set_input_files(NOTE | {"buffer": b"\0\1"})
    tab.send("look")
    expect(tab.toast).to_contain_text("note.txt is not UTF-8")
    expect(tab.box).to_have_value("look")
    expect(tab.button("Remove note.txt")).to_be_visible()
    assert session.transcript() == []


def test_tabs_and_other_clients_agree(tab, session, model):
    session.submit("count")
    call = model.next().say("one ")
    expect(tab.replies).to_have_text(["one"])
    late = tab.beside().open(session)
    tab.box.fill("my own draft")
    late.send("queued")
    expect(tab.follow_ups).to_contain_text(["queued"])

    model.echo()
    call.reply("two")
    for each in (tab, late):
        expect(each.replies).to_have_text(["one two", "echo: queued"])
    expect(tab.box).to_have_value("my own draft")

    session.until("idle")
    session.rpc("navigate", entry_id=session.entries()[1]["entry_id"])
    expect(tab.replies).to_have_text(["one two"])
    session.rpc("delete")
    expect(tab.text("This session was deleted")).to_be_visible()
    expect(tab.text("my own draft")).to_be_visible()
    expect(tab.sessions).to_have_count(0)
