import json
import random
from contextlib import closing

import pytest

from anyy.conversation.entries import Entry
from anyy.conversation.errors import Invalid
from anyy.gateway.features import upkeep
from anyy.store import changes, database, search_index, search_text
from anyy.store.search_text import fold
from tests.durability.faulty_disk import FaultyDisk
from tests.history.support import raw_database, sql
from tests.sessions.test_attachments import upload
from tests.support.harness import Conversation, eventually


def hits(anyy, query, **params):
    return anyy.rpc("session.search", query=query, **params)["hits"]


def snippets(anyy, query, **params):
    return [hit["snippet"] for hit in hits(anyy, query, **params)]


def test_words_are_found_in_any_script_and_inside_other_words(anyy, session):
    found_by = {
        "明日は東京へ行きます": ["東京", "京", "東京へ行", "明日 行き", "す"],
        "서울에서 만나요": ["서울", "울에", "\u1109\u1165\u110b\u116e\u11af"],
        "Die Donaudampfschifffahrt hat eine Größe": ["dampfschiff", "grosse", "GRÖSSE", "größe"],
        "新しいｉＰｈｏｎｅ用のｹｰｽ": ["iphone用", "ケース"],
        "Привет, мир": ["ПРИВЕТ", "ми"],
        "a nul\0zebra and 🦓": ["zebra", "🦓"],
        "it ends with qz": ["qz", "q", "qz it"],
    }
    for text in found_by:
        session.exchange(text, "!")
    for text, queries in found_by.items():
        for query in queries:
            assert snippets(anyy, query) == [text], query
    for query in ("京東", "東行", "zq", "grosse zebra", "ゲース"):
        assert hits(anyy, query) == [], query


def test_whatever_is_typed_is_text(anyy, session):
    text = 'a"b" NEAR(x y) c++ AND text:q 100% _ ^top -not star* back\\slash it\'s'
    session.exchange(text, "=")
    session.exchange("nothing of the kind", "=")
    for query in ('a"b"', '"', "NEAR(x", "c++", "AND", "text:q", "%", "_", "^top", "*", "\\", "'"):
        assert snippets(anyy, query) == [text], query
    assert hits(anyy, "nothing OR c++") == hits(anyy, "noth*") == []
    with pytest.raises(Invalid, match="empty"):
        hits(anyy, " \n")


def test_search_agrees_with_reading_everything(anyy, session, model):
    rng = random.Random(5)

    def noise(length):
        return "".join(rng.choices('aAbéß"東京가 \n', k=length))

    for _ in range(15):
        session.exchange("." + noise(30), "." + noise(30))
    entries = session.entries()[::-1]
    for _ in range(150):
        query = noise(rng.randint(1, 5))
        if words := fold(query).split():
            wanted = [e["entry_id"] for e in entries if all(w in fold(e["text"]) for w in words)]
            assert [hit["entry_id"] for hit in hits(anyy, query, limit=99)] == wanted, query


def test_a_hit_names_its_session_and_shows_the_match(anyy, session):
    other = anyy.session(title="Later")
    session.exchange("Größe " * 2000 + "the needle is here " + "after " * 2000)
    other.exchange("where?", "One NEEDLE.")

    newest, oldest = hits(anyy, "needle")
    assert (newest["session_id"], newest["title"], newest["kind"]) == (other.id, "Later", "chat")
    assert newest["entry_id"] == other.get()["head_id"]
    assert oldest["snippet"].startswith("…Größe") and oldest["snippet"].endswith("…")
    assert "the needle is here" in oldest["snippet"] and len(oldest["snippet"]) < 170
    assert hits(anyy, "needle", limit=1) == hits(anyy, "needle", kind="chat")[:1] == [newest]
    assert hits(anyy, "needle", kind="background") == []


def test_background_sessions_can_be_searched_apart_and_fork_into_chats(anyy, session, model):
    session.exchange("tick, says the chat")
    anyy.rpc("schedule.create", prompt="tick", at="2020-01-01T00:00:00Z")
    model.next().reply("done")
    (hit,) = hits(anyy, "tick", kind="background")
    assert [each["session_id"] for each in hits(anyy, "tick", kind="chat")] == [session.id]

    background = Conversation(anyy, hit["session_id"])
    background.until("idle")
    assert background.rpc("fork")["session"]["kind"] == "chat"
    background.rpc("delete")
    assert (len(hits(anyy, "tick", kind="chat")), hits(anyy, "tick", kind="background")) == (2, [])


def test_a_turn_leaves_indexing_to_the_background(profile, monkeypatch):
    monkeypatch.setattr(upkeep, "GATHER_S", 600)
    profile.start().session().exchange("one")
    assert sql(profile, "SELECT count(*) FROM unindexed") == 2

    monkeypatch.setattr(upkeep, "GATHER_S", 0.01)
    profile.restart()
    eventually(lambda: sql(profile, "SELECT count(*) FROM search_docsize") == 2)
    profile.session().exchange("two")
    eventually(lambda: sql(profile, "SELECT count(*) FROM search_docsize") == 4)


def test_entries_that_commit_out_of_order_are_all_indexed_once(tmp_path):
    with closing(database.open_writer(tmp_path / "state.db")) as db:
        changes.save_entry(db, "s", Entry("user", "late id", id=9))
        batch = search_index.next_batch(db, 9)
        changes.save_entry(db, "t", Entry("user", "early id", id=3))
        search_index.add(db, batch)
        search_index.add(db, batch)
        search_index.add(db, search_index.next_batch(db, 9))
        assert db.execute("SELECT rowid FROM search('\" id\"')").get == [3, 9]
        db.execute("INSERT INTO search (search) VALUES ('integrity-check')")


def test_deleted_text_leaves_the_index_and_the_files(anyy, session):
    kept = anyy.session()
    for number in range(3):
        kept.exchange(f"harmless {number}")
        session.exchange(f"xyzzyq{number} is the password")
        assert len(hits(anyy, "xyzzy")) == number + 1
    session.exchange("xyzzyq, not yet indexed")
    assert b"zyq" in raw_database(anyy)

    session.rpc("delete")

    assert b"zyq" not in raw_database(anyy)
    assert sql(anyy, "SELECT count(*) FROM search_trigrams WHERE term = 'xyz'") == 0
    assert hits(anyy, "xyzzy") == []
    assert len(hits(anyy, "harmless")) == 3


def test_the_tool_searches_and_reads_without_asking(anyy, session, model):
    earlier = anyy.session(title="Trip")
    earlier.exchange("Where do I stay in Lisbon?", "At the Alfama guest house.")
    question_id = int(earlier.entries()[0]["entry_id"])

    submission = session.submit("What was that about Lisbon?")
    model.next().use("search_sessions", query="lisbon")
    model.next().use("search_sessions", entry_id=question_id)
    model.next().use("search_sessions", entry_id=2**63)
    call = model.next()
    call.reply("Alfama")
    session.wait(submission)

    found, read, missing = call.results
    assert found.count("[entry") == 1 and f"{earlier.id} “Trip”" in found
    assert "Where do I stay" in read and "Alfama guest house" in read
    assert "no entry" in missing
    assert {hit["entry_kind"] for hit in hits(anyy, "lisbon")} == {"user"}


def test_the_command_prints_hits_as_harmless_text(anyy, session):
    session.exchange("find \x1b[2Jme in 東京")
    shown = anyy.run("sessions", "search", "東京", "FIND").stdout
    assert session.id in shown and "user: find ␛[2Jme in 東京" in shown and "\x1b" not in shown
    printed = anyy.run("sessions", "search", "--json", "東京").stdout
    assert json.loads(printed) == {"hits": hits(anyy, "東京")}


def test_a_word_is_found_across_the_pieces_of_a_long_text(anyy, session):
    anyy.configure(provider="context_window = 1_000_000")
    session.exchange("あ" * (search_text.PIECE - 1) + "東京あ")
    assert len(anyy.rpc("session.search", query="東京")["hits"]) == 1


def test_calls_and_the_names_of_attachments_are_found(anyy, session, model):
    submission = session.submit("go", attachments=[upload("invoice.txt", b"text")])
    model.next().use("tasks", action="add", text="Größe\nmessen", more=[{"n": 4711}])
    model.next().reply("done")
    session.wait(submission)

    assert snippets(anyy, "invoice") == ["go invoice.txt"]
    assert snippets(anyy, "grosse") == snippets(anyy, "4711") == ["add Größe messen 4711"]


def test_search_works_on_a_full_disk(profile, monkeypatch):
    monkeypatch.setattr(upkeep, "GATHER_S", 600)
    disk = FaultyDisk("full", lasting=1_000)
    session = profile.start(disk.name).session()
    session.exchange("indexed words")
    hits(profile, "words")
    session.exchange("newer words")
    disk.is_armed = True

    assert snippets(profile, "words") == ["newer words", "indexed words"]
    assert disk.struck.is_set()
