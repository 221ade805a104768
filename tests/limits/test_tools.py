import pytest

from tests.limits.support import WIDE
from tests.support.caps import MB, UNDER_CAPS, filled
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
