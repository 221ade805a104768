import pytest
from playwright.sync_api import expect

from tests.dashboard.chromium import DESKTOP, HEAP_CAP_MB, chromium
from tests.dashboard.tab import Tab
from tests.support.model import PATIENCE_S

expect.set_options(timeout=PATIENCE_S * 1000)


# Not for the whole run: while Playwright is up, its thread cannot start another event loop.
@pytest.fixture(scope="package")
def browser():
    with chromium(f"--js-flags=--max-old-space-size={HEAP_CAP_MB}") as launched:
        yield launched


@pytest.fixture
def new_browser(anyy, browser):
    """Makes a tab in a browser with storage of its own. No page may meet an error of any kind."""
    contexts, faults = [], []

    def make(device=DESKTOP):
        context = browser.new_context(**device, permissions=["clipboard-read", "clipboard-write"])
        context.set_default_timeout(PATIENCE_S * 1000)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", lambda line: "Security Policy" in line.text and faults.append(line))
        contexts.append(context)
        return Tab(anyy, context.new_page())

    yield make
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def tab(new_browser, session):
    """Signed in, and showing `session`."""
    return new_browser().open(session)
