import os

import pytest

from anyy.conversation.errors import Invalid
from tests.support.caps import MB, MEMORY_CAP, UNDER_CAPS, cap, filled

pytestmark = UNDER_CAPS


def test_the_longest_queries_against_a_long_history(anyy, session):
    wide = "".join(map(chr, range(0x4E00, 0x4E00 + 1_000)))
    pairs = " ".join(wide[start : start + 2] for start in range(333))
    for number in range(200):
        session.exchange(f"{number} {wide * 20}")
    for query in (wide, pairs, " ".join(wide[:500])):
        assert len(anyy.rpc("session.search", query=query, limit=500)["hits"]) == 200
    assert anyy.rpc("session.search", query=wide[::-1])["hits"] == []


def test_pages_of_entries_and_of_hits(anyy, session):
    for number in range(251):
        session.exchange(f"word {number}", "word")
    assert len(anyy.rpc("session.search", query="word", limit=501)["hits"]) == 500
    for method in ("history", "tree"):
        page = session.rpc(method, limit=501)
        assert len(page["entries"]) == 500
        assert len(session.rpc(method, cursor=page["next_cursor"])["entries"]) == 2

    session.exchange("x" * 4_000_000, "x" * 4_000_000)
    assert len(session.rpc("history", limit=500)["entries"]) == 1


def after(session, tokens):
    """The first request of a turn, once the provider has counted so many tokens."""
    session.exchange("first", usage=(tokens - 1, 1))
    session.submit("next")
    return session.harness.model.next()


@pytest.mark.parametrize(("room", "compacts"), [(16_384 + 10, False), (16_384 - 1, True)])
def test_the_room_for_a_reply(anyy, session, room, compacts):
    anyy.configure(provider="context_window = 200_000")
    session.exchange("old " * 1_000)
    assert after(session, 200_000 - room).is_summary == compacts


@pytest.mark.parametrize(("tokens", "is_kept"), [(19_950, True), (20_001, False)])
def test_recent_turns_that_a_compaction_keeps(session, model, tokens, is_kept):
    session.exchange("old " * 100_000)
    session.exchange(recent := "new " * tokens)
    compacted = session.begin("compact")
    model.next().reply("notes")
    compacted()
    assert (recent in session.exchange("next").said) == is_kept


@pytest.mark.parametrize(("size", "is_whole"), [(4 * 2_000, True), (4 * 2_000 + 1, False)])
def test_a_result_that_a_summary_is_shown(anyy, agent, model, size, is_whole):
    agent.use("shell", command=f"head -c {size} /dev/zero | tr '\\0' x")
    model.script = None
    agent.session.exchange("next")
    agent.session.begin("compact")
    assert ("x" * size in model.next().said[0]) == is_whole


def test_the_instructions_of_a_summary(session):
    session.exchange("old " * 1_000)
    with pytest.raises(Invalid, match="2000"):
        session.rpc("compact", instructions="x" * 2_001)
    session.begin("compact", instructions="x" * 2_000)
    assert "x" * 2_000 in session.harness.model.next().said[0]


def test_a_backup_larger_than_memory(anyy, session, tmp_path):
    def run(*arguments):
        command = anyy.spawn(*arguments)
        cap(command.pid)
        _, errors = command.communicate(timeout=120)
        assert command.returncode == 0, errors

    for _ in range(10):
        session.exchange(filled("some words ", 4_000_000))
    size, data = MEMORY_CAP + 600 * MB, anyy.paths.skills / "large" / "data"  # past plain ZIP too
    data.parent.mkdir(parents=True)
    data.touch()
    os.truncate(data, size)

    run("backup", "create", tmp_path / "all.zip")
    run("--profile", "copy", "backup", "restore", tmp_path / "all.zip")
    copy = anyy.paths.root.with_name("copy") / "skills" / "large" / "data"
    restored = copy.stat().st_size
    copy.unlink()
    assert restored == size
