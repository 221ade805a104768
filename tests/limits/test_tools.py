import os
import re
import time

import pytest

from tests.limits.support import TRUSTING, WIDE
from tests.sessions.test_attachments import picture
from tests.support.caps import MB, UNDER_CAPS, filled
from tests.support.harness import eventually
from tests.tools.support import stored_copy

pytestmark = UNDER_CAPS


def test_a_command_and_its_output(agent):
    assert agent.use("shell", command="echo ran #".ljust(128_000, "x")).startswith("ran")
    assert "too long" in agent.fail("shell", command="echo ran #".ljust(128_001, "x"))
    agent.use("shell", command="true", timeout_s=86_400)
    assert "timeout_s" in agent.fail("shell", command="true", timeout_s=86_401)

    def stored(size):
        text = agent.use("shell", command=f"yes 'a line' | head -c {size - 4}; echo end")
        assert len(text) < 4 * 8_000 and "end" in text[-50:]
        return stored_copy(text)[0].stat().st_size

    assert stored(49 * MB) == 49 * MB
    assert 49 * MB < stored(500 * MB) < 51 * MB


def test_a_file_to_edit_and_a_diff_to_approve(anyy, agent):
    file = anyy.paths.workspace / "large.txt"
    file.write_text(filled("a line\n", 10 * MB - 3) + "end")
    agent.use("edit", path=file.name, old_text="end", new_text="end!")
    assert "10 MB" in agent.fail("edit", path=file.name, old_text="end!", new_text="end")
    assert file.stat().st_size == 10 * MB + 1

    anyy.configure(provider=WIDE)
    assert agent.is_asked("write", path="new.txt", content="x" * (2 * MB - 100))
    assert "2 MB" in agent.fail("write", path="new.txt", content="x" * 2 * MB)


def test_find_and_grep(anyy, agent):
    def add(*numbers):
        for number in numbers:
            (anyy.paths.workspace / f"{number}.x").write_text("hit" if number < 200 else "miss")

    def count(tool, pattern):
        lines = agent.use(tool, pattern=pattern).splitlines()
        found = [line for line in lines if ".x" in line]
        return len(found), found != lines

    add(*range(1_000))
    assert (count("find", "*.x"), count("grep", "hit")) == ((1_000, False), (200, False))
    add(-1)
    assert (count("find", "*.x"), count("grep", "hit")) == ((1_000, True), (200, True))


@pytest.mark.parametrize(
    ("piece", "media_type", "megabytes"),
    [
        ("a line\n", "text/plain", 20),
        (f"<p><a href='/next'>a link</a> {'and words ' * 50}</p>\n", "text/html", 5),
        ("<li>a line of a list of some length, in <b>one</b> long page</li>\n", "text/html", 5),
    ],
    ids=["text", "html", "many tags"],
)
def test_a_download(agent, site, piece, media_type, megabytes):
    def page(size):
        return site.serve("/", filled(piece, size), media_type)

    assert "a li" in agent.use("web_fetch", url=page(megabytes * MB))
    assert f"{megabytes} MB" in agent.fail("web_fetch", url=page(megabytes * MB + 1))


def test_redirects(agent, site):
    site.serve("/0", "arrived")
    for number in range(1, 12):
        site.serve(f"/{number}", status=302, Location=f"/{number - 1}")
    assert agent.use("web_fetch", url=f"{site.url}/10") == "arrived"
    assert "10 redirects" in agent.fail("web_fetch", url=f"{site.url}/11")


@pytest.mark.parametrize(("window", "tokens"), [(100_000, 8_000), (30_000, 5_000)])
def test_a_result(anyy, agent, window, tokens):
    def result(size):
        return agent.use("shell", command=f"head -c {size} /dev/zero | tr '\\0' x")

    anyy.configure(TRUSTING, f"context_window = {window}")
    assert result(4 * tokens) == "x" * 4 * tokens
    assert "left out" in result(4 * tokens + 1)


def test_an_image_to_read(anyy, agent):
    image = anyy.paths.workspace / "a.png"
    image.write_bytes(picture("PNG").ljust(20 * MB + 1, b"\0"))
    assert "20 MB" in agent.fail("read", path=image.name)
    os.truncate(image, 20 * MB)
    agent.use("read", path=image.name)
    assert agent.result["attachments"][0]["size"] == 20 * MB


def test_a_file_to_write_over(anyy, agent):
    file = anyy.paths.workspace / "large.txt"
    file.write_text(filled("a line\n", 10 * MB + 1))
    assert "10 MB" in agent.fail("write", path=file.name, content="short")
    os.truncate(file, 10 * MB)
    agent.use("write", path=file.name, content="short")
    assert file.read_text() == "short"


def test_tags_of_a_page(agent, site):
    def fetched(tags):
        page = "<h1>Title</h1>" + "<p>words</p>" * (tags // 2 - 1) + "<br>" * (tags % 2)
        return agent.use("web_fetch", url=site.serve("/", page))

    assert fetched(60_000).startswith("# Title")
    assert fetched(60_001).startswith("Title")


@pytest.mark.parametrize(("tool", "pattern"), [("find", "*"), ("grep", r"(\w+\s*){3}\d")])
def test_the_time_of_a_search(anyy, agent, monkeypatch, tool, pattern):
    monkeypatch.setattr("tests.support.harness.PATIENCE_S", 60)
    folder = anyy.paths.workspace
    (folder / "slow").write_text("ab cd ef\n" * 5_000)
    for number in range(50_000):
        os.link(folder / "slow", folder / f"{number}.x")
    if tool == "find":  # the last rule is tried first
        (folder / ".gitignore").write_text("*.x\n" + "".join(f"*{n}*y\n" for n in range(10_000)))

    began = time.monotonic()
    assert "Stopped after 30 s" in agent.use(tool, pattern=pattern)
    assert 30 <= time.monotonic() - began < 34


def test_a_pattern_and_an_address(agent, site):
    assert agent.use("grep", pattern="x" * 2_000) == "No matches."
    assert "too long" in agent.fail("grep", pattern="x" * 2_001)
    url = site.serve("/", "page") + "?"
    assert agent.use("web_fetch", url=url.ljust(8_000, "x")) == "page"
    agent.fail("web_fetch", url=url.ljust(8_001, "x"))
    assert len(site.requests) == 1


def test_the_grace_of_a_stopped_command(anyy, agent):
    def stop(cleanup_s):
        cleanup = f"sleep {cleanup_s}; touch cleaned-{cleanup_s}; exit"
        agent.begin("shell", command=f"trap '{cleanup}' TERM; touch {cleanup_s}; sleep 60 & wait")
        eventually((anyy.paths.workspace / str(cleanup_s)).exists)
        assert agent.session.rpc("abort") == {"stopped": True}

    stop(0.1)
    stop(0.8)
    time.sleep(1)
    assert [path.name for path in anyy.paths.workspace.glob("cleaned-*")] == ["cleaned-0.1"]


def test_the_output_that_a_late_subscriber_and_a_stopped_command_get(anyy, agent):
    def latest():
        return agent.session.follow().next("tool_output")["text"]

    agent.begin("shell", command="printf %09000d 0; sleep 60")
    eventually(lambda: latest() == "0" * 8_000)
    agent.session.rpc("abort")
    assert max(map(len, re.findall("0+", agent.result["text"]))) == 1_500


def test_the_shortest_key_that_is_redacted(anyy, agent):
    anyy.paths.keys.write_text("SHORT=1234567\nLONG=abcdefgh\n")
    assert agent.use("shell", command="echo 1234567 abcdefgh") == "1234567 [redacted LONG]\n"
