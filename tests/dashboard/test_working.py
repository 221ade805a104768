"""What the page shows while the agent works: tools, questions, retries and settings."""

import re
import time

from playwright.sync_api import expect

from tests.support.harness import eventually


def test_a_command_is_approved_and_shows_its_output_as_it_runs(anyy, tab, session, model):
    command = r"printf '0\r%d\r\n' $((6 * 7)); until [ -e go ]; do sleep 0.02; done; echo finished"
    session.submit("run")
    model.next().delta(reasoning_content="Let me see.").use("shell", command=command)
    expect(tab.page.get_by_label("Approval")).to_contain_text(command)
    tab.send("yes")
    expect(tab.button("Steer")).to_be_visible()
    assert session.get()["status"] == "needs_input"
    tab.button("Approve").click()

    expect(tab.log.locator(".live-output")).to_have_text("42")
    tab.drop_connection()
    tab.page.wait_for_function("() => wire.sent.at(-1).method === 'session.list'")
    session.rpc("rename", title="Reconnected")
    expect(tab.button("Reconnected")).to_be_visible()
    expect(tab.log.locator(".live-output")).to_have_text("42")
    (anyy.paths.workspace / "go").touch()
    model.next()
    expect(tab.log.locator(".live-output, .output, .thinking")).to_have_count(0)
    for summary in tab.log.locator("summary").all():
        summary.press("Enter")
    expect(tab.log.locator(".output")).to_contain_text("42\nfinished")
    expect(tab.log.locator(".thinking")).to_have_text("Let me see.")


def test_a_change_is_shown_as_a_diff_and_can_be_denied(anyy, tab, session, model):
    file = anyy.paths.home.parent / "list.txt"
    file.write_text("eggs\nmilk\n")
    session.submit("change it")
    model.next().use("write", path=str(file), content="eggs\n\u202etea\n")
    approval = tab.page.get_by_label("Approval")
    expect(approval.locator(".removed")).to_have_text("-milk")
    expect(approval.locator(".added")).to_have_text("+‹U+202e›tea")
    tab.page.get_by_label("Reason for denying").fill("Oat milk instead")
    tab.page.keyboard.press("Enter")
    expect(tab.log.locator(".cause")).to_contain_text("Oat milk instead")

    call = model.next()
    assert "Oat milk instead" in call.results[0]
    call.use("write", path=str(file), content="eggs\noat milk\n")
    expect(approval.locator(".added")).to_have_text("+oat milk")
    tab.button("Approve").click()
    expect(tab.log.locator(".removed")).to_have_text(["-milk"])
    expect(tab.log.locator(".added mark")).to_have_text("oat ")
    assert file.read_text() == "eggs\noat milk\n"


def test_a_diff_that_was_cut_gives_no_wrong_count(anyy, tab, session, model):
    anyy.configure('[tools]\napproval = "allow"')
    session.submit("write")
    sizes = {"short.txt": 2, "long.txt": 5_000}
    line = "a line of some length, to be written\n"
    model.next().use_all(*[("write", {"path": p, "content": line * n}) for p, n in sizes.items()])
    expect(tab.log.locator(".cut")).to_contain_text("left out")
    expect(tab.log.locator(".diff-size")).to_have_text(["+2 −0"])


def test_an_approval_can_last_for_the_session(tab, session, model):
    session.submit("run twice")
    model.next().use("shell", command="git status")
    tab.button("For this session").click()
    model.next().use("shell", command="git status")
    model.next().reply("done")
    expect(tab.replies).to_have_text(["done"])


def test_the_place_of_approve_never_holds_a_lasting_grant(tab, session, model):
    session.submit("run")
    model.next().use("shell", command="true && true")
    without_grant = tab.button("Approve").bounding_box()
    expect(tab.page).to_have_title(re.compile(r"^\(1\)"))
    tab.button("Deny").click()
    model.next().use("shell", command="git status")
    expect(tab.button("Always")).to_be_visible()
    assert tab.button("Approve").bounding_box() == without_grant
    tab.box.press("Shift+Tab")
    expect(tab.button("Approve")).to_be_focused()


def test_a_command_that_scrolls_out_of_sight_says_how_long_it_is(tab, session, model):
    session.submit("run")
    for gap, length in [("\n" * 40, "41 lines"), ("\n" * 5 + " " * 9_000, "9K characters")]:
        model.next().use("shell", command=f"echo harmless{gap}touch hidden")
        expect(tab.page.get_by_label("Approval").get_by_text(length)).to_be_in_viewport()
        tab.button("Deny").click()


def test_the_calls_of_a_script_are_rows_of_their_own(anyy, tab, session, model):
    (anyy.paths.workspace / "note.txt").write_text("the note's words")
    session.rpc("tools.configure", codemode="on")
    session.submit("run")
    model.next().use("codemode", code="await read(path='note.txt')")
    model.next().reply("done")
    expect(tab.replies).to_have_text(["done"])
    expect(tab.log.locator("summary")).to_contain_text(["codemode", "note.txt"])
    tab.log.locator(".inner summary").click()
    expect(tab.log.locator(".inner .output")).to_contain_text("the note's words")


def test_a_call_that_a_stopped_script_never_made_does_not_look_done(tab, session, model):
    session.rpc("tools.configure", codemode="on")
    session.submit("run")
    model.next().use("codemode", code="await shell(command='touch x')")
    expect(tab.button("Approve")).to_be_visible()
    tab.button("Stop").click()
    expect(tab.log.locator(".inner summary")).to_contain_text("Failed")


def test_a_question_is_answered_in_its_own_box(tab, session, model):
    session.submit("book a table")
    model.next().use("ask_user", question="For **how many**?")
    expect(tab.page.get_by_label("Question").locator("strong")).to_have_text("how many")
    answer = tab.page.get_by_role("textbox", name="Your answer")
    expect(answer).to_be_focused()
    expect(tab.log).not_to_contain_text("how many")
    answer.fill("Four")
    tab.page.reload()
    answer.press("Enter")
    assert "Four" in model.next().results[0]
    expect(answer).to_be_hidden()
    expect(tab.log.locator("strong")).to_have_text("how many")
    expect(tab.said).to_have_text(["book a table", "Four"])


def test_a_retry_counts_down_and_a_failure_offers_continue(anyy, tab, session, model):
    anyy.configure("[retry]\nbase_delay_s = 60\n")
    session.rpc("reload")
    session.submit("try")
    call = model.next().say("withdrawn")
    expect(tab.replies).to_have_text(["withdrawn"])
    call.cut()
    expect(tab.page.get_by_role("timer")).to_have_text(re.compile(r"Retry 1 of 3 in [45]\d s"))
    expect(tab.replies).to_have_count(0)
    tab.page.keyboard.press("Escape")

    tab.button("Continue").click()
    model.next().fail(400, {"error": {"message": "No such luck"}})
    expect(tab.text("No such luck")).to_be_visible()
    tab.button("Continue").click()
    model.next().reply("at last")
    expect(tab.replies).to_have_text(["at last"])
    expect(tab.text("No such luck")).to_be_hidden()


def test_notices_and_a_models_progress_are_shown(anyy, tab, session, model, monkeypatch):
    services = anyy.gateway.services
    monkeypatch.setattr(services.models, "notices", lambda model: ["Run `anyy setup` for more."])
    tab.send("hello")
    model.next()
    expect(tab.page.get_by_role("note").locator("code")).to_have_text("anyy setup")
    services.store._loop.call_soon_threadsafe(
        lambda: services.feeds.publish(session.id, "progress", text="Downloading: 40%")
    )
    expect(tab.log.locator("..")).to_contain_text("Downloading: 40%")

    tab.button("Dismiss").click()
    tab.page.reload()
    expect(tab.said).to_have_text(["hello"])
    expect(tab.page.get_by_role("note")).to_have_count(0)


def test_the_picker_sets_model_and_effort_from_the_keyboard(tab, session, model):
    model.pages["/v1/models"] = {"data": [{"id": "m"}, {"id": "large"}]}
    tab.page.get_by_role("button", name="Model and effort").press("Enter")
    dialog = tab.page.get_by_role("dialog")
    expect(tab.button("test/large", dialog)).to_be_visible()
    dialog.get_by_label("high").press("Space")
    eventually(lambda: session.get()["effort"] == "high")

    dialog.get_by_role("textbox").fill("nobody/x")
    tab.page.keyboard.press("Enter")
    expect(dialog.get_by_role("alert")).to_contain_text("nobody")
    dialog.get_by_role("textbox").fill("LARGE")
    tab.page.keyboard.press("Enter")
    expect(tab.button("Model and effort: test/large, high")).to_be_focused()
    assert session.exchange("hello").body["model"] == "large"


def test_context_cost_and_usage_are_shown(anyy, tab, session):
    anyy.configure(provider='context_window = 100000\nprices = "openai"')
    session.rpc("model.set", model="test/gpt-4o")
    session.exchange("one", usage=(24_900, 100))
    expect(tab.page.get_by_role("meter")).to_have_attribute("aria-valuenow", "25")
    expect(tab.page.get_by_title("Cost of")).to_have_text(f"${session.get()['cost']:.3f}")
    written = time.localtime(session.entries()[-1]["created_at"])
    expect(tab.log.locator(".facts")).to_contain_text(time.strftime("%Y, %-I:%M", written))
    session.rpc("model.set", model="test/other")
    session.exchange("two", usage=(49_000, 1_000))

    tab.page.get_by_role("link", name="Usage").click()
    expect(tab.page.get_by_role("rowheader")).to_have_text(["test/other", "test/gpt-4o"])
    small = tab.page.get_by_role("img", name="test/gpt-4o: 25K").bounding_box()
    large = tab.page.get_by_role("img", name="test/other: 50K").bounding_box()
    assert round(large["height"] / small["height"], 1) == 2


def test_every_control_has_a_name(tab, session, model):
    session.exchange("one", "```\ncode\n```")
    session.submit("two")
    model.next().use("shell", command="touch x")
    session.steer("three")
    session.submit("four")
    tab.button("Edit").last.click()
    expect(tab.editor).to_be_focused()

    tree = tab.page.locator("body").aria_snapshot()
    controls = re.findall(r"- '?(?:button|link|textbox|searchbox|tab|radio)\b(.*)", tree)
    assert len(controls) > 20
    assert [rest for rest in controls if not rest.startswith(' "')] == []


def test_emptying_the_message_box_does_not_stop_the_following(tab, session):
    session.exchange("one", "line\n\n" * 60)
    expect(tab.replies.locator("p").nth(59)).to_be_in_viewport()
    tab.box.press("x")
    tab.box.press("Backspace")
    tab.page.evaluate("new Promise((due) => requestAnimationFrame(() => setTimeout(due)))")
    session.exchange("two", "line\n\n" * 60 + "the end")
    expect(tab.log.get_by_text("the end")).to_be_in_viewport()


def test_keys_reach_the_message_box_and_page_the_transcript_from_it(tab, session):
    session.exchange("one", "line\n\n" * 30 + "the end")
    tab.button("Copy reply").click()
    tab.page.keyboard.type("and then")
    expect(tab.box).to_have_value("and then")
    tab.box.press("PageUp")
    expect(tab.log.get_by_text("the end")).not_to_be_in_viewport()
    tab.box.press("PageDown")
    expect(tab.log.get_by_text("the end")).to_be_in_viewport()
