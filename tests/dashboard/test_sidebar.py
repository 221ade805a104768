"""Starting, finding and paging sessions."""

import re

from playwright.sync_api import expect

TOP_OF = "(row) => row.getBoundingClientRect().top"


def fill(session, model, turns):
    model.echo()
    for number in range(turns):
        session.wait(session.submit(f"message{number}."))


def test_a_new_session_has_its_role_and_its_own_address(anyy, new_browser, model):
    model.echo()
    tab = new_browser().open()
    tab.page.get_by_label("scribe").check()
    assert anyy.rpc("session.list")["sessions"] == []
    tab.send("Plan an article")

    expect(tab.replies).to_have_text(["echo: Plan an article"])
    [made] = anyy.rpc("session.list")["sessions"]
    assert made["role"] == "scribe"
    assert tab.page.url.endswith(f"/sessions/{made['session_id']}")
    expect(tab.box).to_be_focused()

    tab.button("Plan an article").click()
    tab.page.get_by_label("Title").fill("Article")
    tab.page.keyboard.press("Enter")
    expect(tab.sessions).to_have_text(["Article"])
    tab.page.get_by_role("link", name="New session").click()
    expect(tab.page.get_by_label("default")).to_be_checked()
    expect(tab.box).to_have_value("")

    tab.page.goto(tab.link("/sessions/unknown"))
    expect(tab.text("Session unavailable")).to_be_visible()


def test_a_new_session_works_in_the_chosen_folder(anyy, new_browser, model, tmp_path):
    folder = tmp_path / "garden"
    tab = new_browser().open()
    expect(tab.page.get_by_placeholder(str(anyy.paths.workspace))).to_be_visible()
    tab.page.get_by_label("Folder").fill(str(folder))
    tab.send("What grows here?")
    expect(tab.toast).to_contain_text("garden")

    folder.mkdir()
    (folder / "beans.txt").touch()
    tab.box.press("Enter")
    model.next().use("read", path=".")
    assert "beans.txt" in model.next().results[0]
    expect(tab.page.get_by_title("Works in")).to_have_text("garden")
    assert not tab.toast.is_visible()


def test_settings_are_read_again_when_the_user_comes_back(anyy, new_browser):
    anyy.configure("not = toml")
    tab = new_browser().open()
    expect(tab.text("not valid TOML")).to_be_visible()
    anyy.configure()
    tab.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(tab.text("not valid TOML")).to_be_hidden()


def test_the_list_comes_in_pages_and_follows_activity(anyy, new_browser):
    sessions = [anyy.session(title=f"chat {number}") for number in range(55)]
    tab = new_browser().open()
    expect(tab.sessions).to_have_count(50)
    sessions[0].exchange("wake up")
    expect(tab.sessions.first).to_have_text("chat 0")
    tab.button("Show older").click()
    expect(tab.sessions).to_have_text([f"chat {number}" for number in (0, *range(54, 0, -1))])
    expect(tab.button("Show older")).to_be_hidden()


def test_older_messages_load_on_scrolling_up_without_a_jump(new_browser, session, model):
    fill(session, model, 40)
    tab = new_browser().open(session)
    expect(tab.replies.last).to_be_in_viewport()
    expect(tab.said).to_have_count(25)

    tab.hold_requests()
    tab.page.get_by_label("Conversation").evaluate("(scroller) => scroller.scrollTop = 0")
    oldest = tab.said.filter(has_text="message15.")
    tab.page.wait_for_function("() => wire.held.length")
    top = oldest.evaluate(TOP_OF)
    tab.release_requests()
    expect(tab.said).to_have_count(40)
    assert abs(oldest.evaluate(TOP_OF) - top) <= 1

    session.wait(session.submit("new"))
    tab.drop_connection()
    tab.page.wait_for_function("() => wire.sent.at(-1).method === 'session.list'")
    expect(tab.replies).to_have_count(41)
    assert abs(oldest.evaluate(TOP_OF) - top) <= 1
    tab.button("Go to the latest message").click()
    expect(tab.replies.last).to_be_in_viewport()


def test_a_search_leads_to_the_message(new_browser, session, model):
    session.exchange("where?", "In the lighthouse.")
    fill(session, model, 30)
    tab = new_browser().open()
    tab.page.get_by_role("searchbox").fill("nowhere at all")
    expect(tab.text("Nothing found")).to_be_visible()
    tab.page.get_by_role("searchbox").fill("lighthouse")
    tab.page.get_by_role("link", name=re.compile("lighthouse")).click()
    expect(tab.log.locator(".sought")).to_contain_text("In the lighthouse.")
    expect(tab.log.locator(".sought")).to_be_in_viewport()


def test_the_keyboard_alone_finds_what_a_tool_said(anyy, tab, session, model):
    (anyy.paths.workspace / "note.txt").write_text("The key is in the lighthouse.")
    session.submit("where?")
    model.next().use("read", path="note.txt")
    model.next().reply("Found it.")
    for query in ("nowhere", "lighthouse"):
        tab.page.keyboard.press("Control+k")
        tab.page.keyboard.type(query)
    expect(tab.page.get_by_role("link", name="lighthouse")).to_be_visible()
    tab.page.keyboard.press("ArrowDown")
    expect(tab.page.get_by_role("link", name="lighthouse")).to_be_focused()
    tab.page.keyboard.press("Enter")
    expect(tab.log.locator(".sought .output")).to_contain_text("in the lighthouse")

    tab.page.get_by_role("searchbox").fill("note.txt")
    tab.page.get_by_role("link", name="note.txt").click()
    expect(tab.page).to_have_url(re.compile(f"entry={session.entries()[1]['entry_id']}$"))
    expect(tab.log.locator(".sought dd")).to_have_text("note.txt")


def test_a_chat_that_ends_out_of_sight_is_unread_until_opened(anyy, tab, session):
    anyy.session(title="Elsewhere").exchange("one")
    session.exchange("two", "seen")
    expect(tab.replies).to_have_text(["seen"])
    expect(tab.page).to_have_title(re.compile(r"^\(1\)"))
    tab.sessions.filter(has=tab.page.get_by_label("Unread")).click()
    expect(tab.page).to_have_title("Elsewhere · anyy")
    expect(tab.sessions.get_by_label("Unread")).to_have_count(0)


def test_background_results_and_questions_are_unread_until_opened(anyy, tab, model):
    background = tab.page.get_by_role("tab", name="Background")
    anyy.rpc("schedule.create", prompt="Morning news", at="2020-01-01T00:00:00Z")
    model.next().reply("All quiet.")
    expect(background).to_contain_text("1")
    anyy.rpc("schedule.create", prompt="Book a table", at="2020-01-01T00:00:00Z")
    model.next().use("ask_user", question="For how many?")
    expect(tab.page).to_have_title(re.compile(r"^\(2\)"))
    tab.page.reload()
    expect(tab.log).to_be_attached()
    expect(background).to_contain_text("2")
    expect(tab.sessions).to_have_count(1)

    tab.page.get_by_role("tab", name="Chats").press("ArrowRight")
    expect(tab.sessions.first.get_by_label("Needs your answer")).to_be_visible()
    expect(tab.sessions.get_by_label("Unread")).to_have_count(2)
    tab.sessions.last.click()
    expect(tab.replies).to_have_text(["All quiet."])
    expect(background).to_contain_text("1")
    assert len(anyy.rpc("profile.subscribe")["unread"]) == 1
