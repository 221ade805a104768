import threading

import pytest

from tests.support.caps import MB, UNDER_CAPS
from tests.support.harness import eventually
from tests.support.model import PATIENCE_S

pytestmark = UNDER_CAPS


@pytest.mark.parametrize(
    ("code", "below", "past", "cause"),
    [
        ("len('x' * {})", 240 * MB, 257 * MB, "Memory"),
        ("print('x' * {})", 4 * MB - 1_000, 4 * MB + 1, "Memory"),
        ("store['x'] = 'x' * {}", 4 * MB - 8, 4 * MB, "4 MB"),
        ("for _ in range({}): await find(pattern='x')", 1_000, 1_001, "1,000"),
        ("'x' * {}", 4 * MB, 4 * MB + 1, "4 MB"),
        ("await write('a', 'x' * {})", 16 * MB - 100, 16 * MB, "16 MB"),
    ],
    ids=["memory", "printed", "stored", "calls", "last value", "arguments"],
)
def test_codemode(agent, code, below, past, cause):
    agent.use("codemode", code=code.format(below))
    assert cause in agent.fail("codemode", code=code.format(past))


@pytest.mark.parametrize("getting", ["read('long.txt')", "shell('cat long.txt')"])
def test_a_result_for_code(anyy, agent, getting):
    (anyy.paths.workspace / "long.txt").write_text("x" * 4 * MB)
    assert agent.use("codemode", code=f"len(await {getting})") == str(4 * MB)
    (anyy.paths.workspace / "long.txt").write_text("x" * (4 * MB + 1))
    assert "too long" in agent.fail("codemode", code=f"len(await {getting})")


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("await asyncio.gather(*[read('long.txt') for _ in range(1_000)])", "256 MB"),
        ("await asyncio.gather(*[read(text) for _ in range(1_000)])", "16 MB"),
        ("await write('a', text * 100)", "16 MB"),
        ("await read([text] * 5_000)", "16 MB"),
        ("[text] * 5_000", "4 MB"),
        ("class Box: pass\nbox = Box()\nbox.texts = [text] * 5_000\nbox", "4 MB"),
        ("store['x'] = [text] * 5_000", "4 MB"),
        ("pair = [1.5]\nfor _ in range(60): pair = [pair, pair]\nstore['x'] = pair", "4 MB"),
        ("box = []\nfor _ in range(5_000): box = [box]\nbox", "too large"),
        ("10 ** 5_000", "too large"),
    ],
)
def test_code_cannot_fill_the_gateways_memory(anyy, agent, code, cause):
    (anyy.paths.workspace / "long.txt").write_text("x" * 4 * MB)
    assert cause in agent.fail("codemode", code=f"import asyncio\ntext = 'x' * 1_000_000\n{code}")


def test_calls_at_once(agent, site):
    opened = threading.Event()

    class Gated(dict):
        def __getitem__(self, path):
            opened.wait(PATIENCE_S)
            return super().__getitem__(path)

    site.pages = Gated()
    calls = ", ".join([f"web_fetch('{site.serve('/', 'page')}')"] * 9)
    submission = agent.begin("codemode", code=f"import asyncio\nawait asyncio.gather({calls})")
    eventually(lambda: len(site.requests) >= 8)
    begun = [entry for entry in agent.session.entries() if entry["kind"] == "inner_call"]
    opened.set()
    agent.session.wait(submission)
    assert (len(begun), agent.result["text"]) == (8, str(["page"] * 9))
