"""The dashboard in Chromium: opening a very long session, and the longest task while streaming."""

import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import closing

import orjson
from playwright.sync_api import Browser, Page, expect

from anyy.client import Client
from benchmarks import big_profile, rig
from tests.dashboard.chromium import DESKTOP, chromium
from tests.support.model import ScriptedModel

ENTRIES = 100_000
OPENINGS = 5
SETTLING_MS = 1_000  # a new browser is busy with its own start, whatever page it shows
REPLY_BYTES = 50_000
PIECE, GAP_S = 100, 0.004  # 25 KB a second, many times faster than models write
END = "Finis."

LINE = "Step {n} keeps **the queue** in `state.db`, and [says so](https://example.org/{n}). "
CODE = 'def step_{n}(queue: list[str]) -> int:\n    return len(queue) + {n}  # "waiting"\n\n'
ROW = "| {n} | **held** | `session.continue` takes it |\n"
TABLE = "| Input | State | Note |\n|---|---|---|\n"
MIXED = f"## Part {{n}}\n\n{LINE * 3}\n\n- {LINE}\n- {LINE}\n\n```python\n{CODE * 3}```\n\n"
SHAPES = {
    "mixed Markdown": ("", f"{MIXED}{TABLE}{ROW * 3}\n", ""),
    "one code block": ("```python\n", CODE, "```"),
    "one list": ("", f"- {LINE}\n", ""),
    "one table": (TABLE, ROW, ""),
    "one paragraph": ("", LINE, ""),
}

# `painted` is when the frame that first holds a transcript has been drawn.
WATCH = """
window.watch = () => window.painted = new Promise((resolve) => {
  new MutationObserver((_, observer) => {
    if (!document.querySelector(".row")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  }).observe(document, { childList: true, subtree: true });
});
watch();
"""
CLICK = """async (address) => {
  const started = performance.now();
  watch();
  document.querySelector(`a[href="${address}"]`).click();
  return (await painted) - started;
}"""


def signed_in(browser: Browser, client: Client, path: str = "/") -> Page:
    page = browser.new_page(**DESKTOP)
    page.add_init_script(WATCH)
    page.wait_for_timeout(SETTLING_MS)
    page.goto(client.call("dashboard.link")["url"].replace("/#", f"{path}#"))
    return page


def openings(browser: Browser, client: Client, session_id: str) -> Iterator[tuple[str, float]]:
    path = f"/sessions/{session_id}"
    newest = client.call("session.history", session_id=session_id)["entries"]
    last_prompt = [entry["text"] for entry in newest if entry["kind"] == "user"][-1]

    def median(open_once: Callable[[], tuple[Page, float]]) -> float:
        times = []
        for _ in range(OPENINGS):
            page, taken_ms = open_once()
            assert page.locator(".bubble").last.text_content() == last_prompt
            expect(page.locator(".row").last).to_be_in_viewport()
            times.append(taken_ms)
        return statistics.median(times)

    def by_click() -> tuple[Page, float]:
        home.goto(home.url.removesuffix(path))
        home.locator(f"a[href='{path}']").wait_for()
        return home, home.evaluate(CLICK, path)

    def by_reload() -> tuple[Page, float]:
        home.reload()
        return home, home.evaluate("painted")

    def by_link() -> tuple[Page, float]:
        page = signed_in(browser, client, path)
        return page, page.evaluate("painted")

    home = signed_in(browser, client)
    home.locator(f"a[href='{path}']").wait_for()
    yield "a click in the sidebar", median(by_click)
    yield "its address, page load included", median(by_reload)
    yield "a new browser's first link, nothing cached", median(by_link)
    for context in browser.contexts:
        context.close()


def reply_of(opening: str, part: str, closing: str) -> str:
    text = opening
    for number in itertools.count():
        if len(text) >= REPLY_BYTES:
            break
        text += part.format(n=number)
    return f"{text}{closing}\n\n{END}"


def longest_task(
    browser: Browser, client: Client, model: ScriptedModel, text: str, piece: int
) -> tuple[float, float]:
    """Milliseconds on the clock and on the CPU, from Chromium's trace of the page's thread."""
    session_id = client.call("session.create")["session_id"]
    with closing(signed_in(browser, client, f"/sessions/{session_id}")) as page:
        client.call("session.submit", session_id=session_id, text="Write")
        page.evaluate("painted")
        call = model.next()
        browser.start_tracing(page=page, categories=["toplevel"])
        for start in range(0, len(text), piece):
            call.say(text[start : start + piece])
            time.sleep(GAP_S)
        call.reply()
        page.wait_for_function(
            """(end) => !document.querySelector("#stop")
                && document.querySelector("anyy-markdown").lastChild.textContent === end""",
            arg=END,
        )
        page.wait_for_timeout(700)  # colouring follows the text
        events = orjson.loads(browser.stop_tracing())["traceEvents"]
        last_number = max(int(word) for word in text.split() if word.isdigit())
        assert str(last_number) in page.locator("anyy-markdown").text_content()
    threads = {
        (event["pid"], event["tid"])
        for event in events
        if event["name"] == "thread_name" and event["args"]["name"] == "CrRendererMain"
    }
    tasks = [each for each in events if "tdur" in each and (each["pid"], each["tid"]) in threads]
    return max(each["dur"] for each in tasks) / 1000, max(each["tdur"] for each in tasks) / 1000


def main() -> None:
    with closing(ScriptedModel()) as model, rig.scratch_profile(model.url) as paths:
        session_id = big_profile.fill(paths, sessions=1, entries=ENTRIES, longest=ENTRIES)
        rig.Gateway(paths)
        with Client(paths) as client, chromium() as browser:
            rig.print_table(
                (f"Opening a session of {ENTRIES:,} entries by", "Median ms", "Target"),
                [(*row, 300) for row in openings(browser, client, session_id)],
            )
            print()
            replies = [(name, reply_of(*shape), PIECE) for name, shape in SHAPES.items()]
            replies.append(("mixed Markdown, all at once", replies[0][1], 2 * REPLY_BYTES))
            rig.print_table(
                (f"Streaming {REPLY_BYTES // 1000} KB of", "Longest task ms", "CPU ms", "Target"),
                [(name, *longest_task(browser, client, model, *how), 50) for name, *how in replies],
            )


if __name__ == "__main__":
    main()
