"""Each limit that the dashboard meets, at its figure and just past it.

The gateway's memory and CPU time are capped, and so is the page's heap.
"""

import time

import pytest
from playwright.sync_api import expect

from tests.dashboard.chromium import HEAP_CAP_MB
from tests.support.caps import MB, UNDER_CAPS, capped_gateway, filled

pytestmark = UNDER_CAPS

SLOW_MS = 60_000
END = "\n\n**The end.**"
REPLIES = {  # how one opens, and what it repeats
    "mixed": ("", "## Part\n\nSome **bold** words.\n\n- one\n- two\n\n```sh\nls\n```\n\n"),
    "list": ("", "- Some **bold** words and `code`\n"),
    "table": ("| a | b |\n|---|---|\n", "| some **bold** words | `code` |\n"),
    "paragraph": ("", "Some **bold** words and `code`. "),
}
DROP = """(box, sizes) => {
    const files = new DataTransfer();
    for (const size of sizes) files.items.add(new File([new Uint8Array(size).fill(120)], "x.txt"));
    box.dispatchEvent(new DragEvent("drop", { bubbles: true, dataTransfer: files }));
}"""


@pytest.fixture
def anyy(profile):
    profile.configure(provider="context_window = 100_000_000")
    with capped_gateway(profile):
        yield profile


def test_the_heap_is_capped(tab):
    # The young generation comes on top of the cap.
    assert tab.page.evaluate("performance.memory.jsHeapSizeLimit") < 2 * HEAP_CAP_MB * MB


@pytest.mark.timeout(400)
def test_a_link_lasts_five_minutes_and_a_sign_in_outlasts_it(new_browser):
    early, in_time, too_late = new_browser().open(), new_browser(), new_browser()
    links = in_time.link(), too_late.link()
    made_at = time.monotonic()

    time.sleep(290)
    in_time.page.goto(links[0])
    expect(in_time.page.get_by_label("scribe")).to_be_attached()
    time.sleep(max(0, made_at + 301 - time.monotonic()))
    too_late.page.goto(links[1])
    expect(too_late.text("has expired")).to_be_visible()
    early.page.reload()
    expect(early.page.get_by_label("scribe")).to_be_attached()


def test_a_search_result_opens_among_the_last_2000_entries(new_browser, session, model):
    session.exchange("alpha", "beta")
    session.exchange("gamma", "delta")
    model.echo()
    for number in range(999):
        session.wait(session.submit(str(number)))
    tab = new_browser().open()

    tab.page.get_by_role("searchbox").fill("gamma")
    tab.page.get_by_role("link", name="gamma").click()
    expect(tab.log.locator(".sought .bubble")).to_have_text("gamma", timeout=SLOW_MS)
    expect(tab.log.locator(".sought")).to_be_in_viewport()

    tab.open()
    tab.page.get_by_role("searchbox").fill("beta")
    tab.page.get_by_role("link", name="beta").click()
    expect(tab.toast).to_contain_text("further back", timeout=SLOW_MS)


@pytest.mark.parametrize(
    ("within", "past", "refusal"),
    [
        ([20 * MB], [20 * MB + 1], "x.txt is larger than 20 MB"),
        ([12 * MB, 12 * MB - 1_000], [12 * MB, 12 * MB], "about 24 MB"),
        ([1] * 20, [1] * 21, "takes 20 attachments"),
    ],
    ids=["one", "together", "number"],
)
def test_attachments(tab, session, model, within, past, refusal):
    tab.box.evaluate(DROP, within)
    tab.send("these")
    model.next().reply("Read.")
    expect(tab.replies).to_have_text(["Read."])
    assert [file["size"] for file in session.entries()[0]["attachments"]] == within
    with tab.page.expect_download() as download:
        tab.log.get_by_title("x.txt").first.click()
    assert download.value.path().stat().st_size == within[0]

    tab.box.fill("and these")
    tab.box.evaluate(DROP, past)
    if len(past) > 1:  # one file alone is refused as it is dropped
        tab.box.press("Enter")
    expect(tab.toast).to_contain_text(refusal)
    expect(tab.box).to_have_value("and these")
    assert len(session.entries()) == 2


@pytest.mark.parametrize("length", [100_000, 100_001, 4_000_000])
def test_a_paste_over_100_000_characters_is_attached(tab, session, model, length):
    text = filled("a line of a log\n", length - 1) + "."
    tab.page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
    tab.box.press("Control+v")
    tab.box.press("Enter")
    assert text in model.next().said[0]
    attached = [file["name"] for file in session.entries()[0].get("attachments", [])]
    assert attached == (["pasted.txt"] if length > 100_000 else [])


def test_waiting_messages(tab, session, model):
    session.submit("work")
    model.next()
    for number in range(255):
        session.submit(str(number))
    tab.send("the last")
    expect(tab.button("Steer")).to_have_count(256)
    tab.send("one too many")
    expect(tab.toast).to_contain_text("256")
    expect(tab.box).to_have_value("one too many")


@pytest.mark.parametrize("shape", REPLIES)
def test_a_reply_is_markdown_up_to_500_000_characters(tab, session, shape):
    opening, piece = REPLIES[shape]
    text = opening + filled(piece, 500_000 - len(opening) - len(END)) + END
    session.exchange("at", text)
    ending = tab.replies.locator("> :last-child strong").last
    expect(ending).to_have_text("The end.", timeout=SLOW_MS)
    tab.page.reload()
    expect(ending).to_have_text("The end.", timeout=SLOW_MS)

    session.exchange("past", f"{text}!")
    expect(tab.replies).to_have_count(2)
    assert tab.replies.last.text_content() == f"{text}!"


def test_code_has_colours_up_to_200_000_characters(tab, session):
    def block(length):
        return f"```python\n{filled('import os; ' * 7 + chr(10), length - 5)}\npass\n```"

    session.exchange("past", block(200_001))
    expect(tab.replies.locator("code > span").last).to_contain_text("pass", timeout=SLOW_MS)
    tab.page.reload()
    expect(tab.replies.locator("code > span").last).to_contain_text("pass", timeout=SLOW_MS)
    session.exchange("at", block(200_000))
    expect(tab.replies.last.locator(".hljs-keyword").last).to_have_text("pass", timeout=SLOW_MS)
    expect(tab.replies.first.locator(".hljs-keyword")).to_have_count(0)
