import random
from contextlib import closing

import pytest

from anyy.client.wire import Call
from anyy.conversation.errors import Conflict, Failed, NotFound
from anyy.gateway.features import upkeep
from anyy.store import changes, database, deletion
from tests.history.support import (
    NOTE_OBJECT,
    hold_an_input,
    id_of,
    raw_database,
    sql,
    talk,
    with_note,
)
from tests.support.gates import GatedTool, next_commit_held
from tests.support.harness import Conversation, eventually


def opened(anyy, reply):
    return Conversation(anyy, reply["session"]["session_id"])


def fork(session, **params):
    return opened(session.harness, session.rpc("fork", **params))


def test_a_fork_shares_one_path_and_then_goes_its_own_way(anyy, session):
    talk(session, "one", "left")
    session.rpc("label", entry_id=id_of(session, "left"), label="off the path")
    session.rpc("label", entry_id=id_of(session, "ONE"), label="on the path")
    session.rpc("navigate", entry_id=id_of(session, "left"))
    talk(session, "two")
    stored = sql(anyy, "SELECT count(*) FROM entries")

    forked = fork(session)
    assert sql(anyy, "SELECT count(*) FROM entries") == stored
    assert forked.rpc("tree")["entries"] == forked.entries() == session.entries()
    assert forked.get()["context_tokens"] == session.get()["context_tokens"] > 0
    assert len(anyy.rpc("session.search", query="two")["hits"]) == 2
    with pytest.raises(NotFound):
        forked.rpc("navigate", entry_id=id_of(session, "left"))

    forked.rpc("label", entry_id=id_of(forked, "ONE"), label="changed")
    assert forked.exchange("mine").said == ["one", "two", "mine"]
    assert session.exchange("yours").said == ["one", "two", "yours"]
    assert session.entries()[1]["label"] == "on the path"
    assert "mine" not in [entry["text"] for entry in session.rpc("tree")["entries"]]


def test_a_fork_takes_the_settings_but_not_the_goal_or_the_queue(anyy, tmp_path):
    session = anyy.session(role="scribe", cwd=str(tmp_path), tools=["ask_user"], effort="low")
    before = session.exchange("one")
    session.rpc("goal", action="set", text="finish")
    hold_an_input(session)

    forked = fork(session)
    same = ("role", "cwd", "model", "effort", "tools", "kind")
    assert [forked.get()[key] for key in same] == [session.get()[key] for key in same]
    assert (forked.rpc("goal", action="status")["goal"], forked.waiting()) == (None, [])
    assert session.waiting() == ["held"]
    assert forked.exchange("two").messages[:2] == before.messages


def test_a_fork_asks_again_for_what_its_source_was_granted(session, model):
    session.submit("run it")
    model.next().use("shell", command="touch granted")
    question_id = session.until("needs_input")["question"]["question_id"]
    session.rpc("answer", question_id=question_id, approve=True, scope="session")
    model.next().use("shell", command="touch granted")
    model.next().reply("twice")
    session.until("idle")

    forked = fork(session)
    submission = forked.submit("again")
    model.next().use("shell", command="touch granted")
    assert forked.wait(submission)["outcome"] == "needs_input"


def test_forking_before_a_message_returns_it_unsent(anyy, session, model):
    talk(session, "one")
    session.rpc("model.set", model="test/other")
    talk(session, "two")
    reply = session.rpc("fork", entry_id=id_of(session, "two"), before=True)
    assert (reply["editor_text"], reply["session"]["model"]) == ("two", "test/other")
    assert opened(anyy, reply).transcript()[-1] == ("model", "test/other")
    assert (
        fork(session, entry_id=id_of(session, "test/other"), before=True).get()["model"] == "test/m"
    )

    empty = fork(session, entry_id=id_of(session, "one"), before=True)
    assert (empty.entries(), empty.get()["title"], fork(empty).entries()) == ([], "", [])
    assert len(model.calls) == 2


def test_a_fork_is_stored_before_the_source_stops_and_spares_its_successor(anyy, session, model):
    gated = GatedTool(anyy)
    running = session.submit("work")
    gated.call(model)
    session.submit("held")
    forking = session.begin("fork")
    assert gated.stopped.wait(20)
    assert len(anyy.rpc("session.list")["sessions"]) == 2
    successor = session.submit("later")
    gated.open()

    forked = opened(anyy, forking())
    assert session.wait(running)["outcome"] == "aborted"
    for _ in range(2):
        model.next().reply("ok")
    assert session.wait(successor)["outcome"] == "completed"
    assert forked.get()["status"] == "idle" and gated.runs == 1
    assert forked.exchange("and here?").results[0].startswith("Not run here")


def test_a_run_that_ends_as_the_fork_is_stored_is_stopped_and_nothing_follows(anyy, session, model):
    running = session.submit("work")
    call = model.next()
    session.submit("next")
    with next_commit_held(anyy) as reached:
        forking = session.begin("fork")
        reached()
        call.reply("done")
    assert opened(anyy, forking()).transcript() == [("user", "work")]
    assert (session.wait(running)["outcome"], session.waiting()) == ("aborted", ["next"])


def test_a_run_that_ends_just_before_the_fork_keeps_its_outcome(anyy, session, model):
    running = session.submit("work")
    call = model.next()
    with next_commit_held(anyy) as reached:
        call.reply("done")
        reached()
        forking = session.begin("fork")
    assert opened(anyy, forking()).transcript()[-1] == ("assistant", "done")
    assert session.wait(running)["outcome"] == "completed"


def test_a_fork_withdraws_a_question(session, model):
    asking = session.submit("work")
    model.next().use("ask_user", question="Which?")
    question_id = session.until("needs_input")["question"]["question_id"]
    assert fork(session).get()["question"] is session.get()["question"] is None
    assert session.wait(asking)["outcome"] == "needs_input"
    with pytest.raises(Conflict):
        session.rpc("answer", question_id=question_id, text="This")


def test_a_client_that_leaves_during_a_fork_changes_nothing(anyy, session, model, caplog):
    gated, leaver = GatedTool(anyy), anyy.connect()
    running = session.submit("work")
    gated.call(model)
    with pytest.raises(TimeoutError):
        leaver.send(Call("session.fork", {"session_id": session.id}), timeout=0)
    assert gated.stopped.wait(20)
    leaver.close()
    anyy.rpc("gateway.status")
    gated.open()
    assert session.wait(running)["outcome"] == "aborted"
    session.exchange("again")
    assert not caplog.records


@pytest.mark.parametrize("failing", [1, 2, 3], ids=["storing", "stopping", "settling"])
def test_a_failed_commit_leaves_no_fork_or_names_it(anyy, session, model, monkeypatch, failing):
    session.submit("work")
    model.next()
    commit, commits = changes.commit, []

    def fail_once(*arguments):
        commits.append(arguments)
        if len(commits) == failing:
            raise Failed("The disk is full.")
        commit(*arguments)

    monkeypatch.setattr(changes, "commit", fail_once)
    with pytest.raises(Failed, match="disk is full") as raised:
        session.rpc("fork")
    if failing == 1:
        assert [each["status"] for each in anyy.rpc("session.list")["sessions"]] == ["running"]
    else:
        forked = Conversation(anyy, raised.value.data["session_id"])
        assert forked.transcript() == [("user", "work")]


def test_delete_keeps_only_what_a_fork_refers_to(anyy, session):
    with_note(session)
    forked = fork(session)
    submission = session.submit("xyzzyq")
    anyy.model.next().reply("ok")
    session.wait(submission)
    follower = session.follow()

    session.rpc("delete")
    follower.next("deleted")
    for gone in (session.get, lambda: session.wait(submission), lambda: session.submit("hi")):
        with pytest.raises(NotFound):
            gone()
    assert b"xyzzyq" not in raw_database(anyy)
    (hit,) = anyy.rpc("session.search", query="seen")["hits"]
    assert hit["session_id"] == forked.id
    assert "a note" in forked.exchange("still here?").said[0]

    forked.rpc("delete")
    assert not (anyy.paths.root / NOTE_OBJECT).exists()
    for table in ("entries", "submissions", "runs", "prompts", "object_refs", "search_trigrams"):
        assert sql(anyy, f"SELECT count(*) FROM {table}") == 0


def test_an_object_that_another_session_holds_stays(anyy, session):
    with_note(session)
    with_note(anyy.session())
    session.rpc("delete")
    assert (anyy.paths.root / NOTE_OBJECT).exists()


def test_a_session_with_held_inputs_is_not_deleted(session):
    hold_an_input(session)
    with pytest.raises(Conflict, match="Clear its queue"):
        session.rpc("delete")
    session.rpc("queue.clear")
    session.rpc("delete")


def test_an_input_that_meets_a_delete_is_either_run_or_refused(anyy, session, model):
    with next_commit_held(anyy) as reached:
        submitted = session.begin("submit", text="first")
        reached()
        deleted = session.begin("delete")
    with pytest.raises(Conflict):
        deleted()
    model.next().reply("ok")
    assert session.wait(submitted()["submission_id"])["answer"] == "ok"

    with next_commit_held(anyy) as reached:
        deleted = session.begin("delete")
        reached()
        submitted = session.begin("submit", text="second")
    assert deleted() == {}
    with pytest.raises(NotFound):
        submitted()
    assert anyy.rpc("session.list")["sessions"] == []


def test_a_delete_that_a_crash_cut_short_is_finished_later(anyy, session, monkeypatch):
    with_note(session)
    anyy.rpc("session.search", query="seen")
    anyy.stop()
    with closing(database.open_writer(anyy.paths.database)) as db, db:
        deletion.delete_session(db, session.id)

    monkeypatch.setattr(upkeep, "GATHER_S", 0.01)
    anyy.start()
    eventually(lambda: sql(anyy, "SELECT value FROM meta WHERE name = 'unerased'") == 0)
    assert not (anyy.paths.root / NOTE_OBJECT).exists()


def test_text_that_a_reader_kept_in_the_log_goes_once_it_is_done(profile, monkeypatch):
    monkeypatch.setattr(upkeep, "GATHER_S", 0.01)
    session = profile.start().session()
    talk(session, "xyzzyq")
    with closing(database.open_reader(profile.paths.database)) as db, db:
        db.execute("SELECT * FROM entries").fetchall()
        session.rpc("delete")
        assert b"xyzzyq" in raw_database(profile)
    eventually(lambda: b"xyzzyq" not in raw_database(profile))


@pytest.mark.parametrize("seed", range(3))
def test_forks_and_deletes_in_any_order_keep_every_tree_and_nothing_else(anyy, model, seed):
    rng, trees = random.Random(seed), {anyy.session(): {}}
    model.echo()
    for step in range(60):
        session = rng.choice(list(trees))
        tree, action = trees[session], rng.choice(["talk", "talk", "navigate", "fork", "delete"])
        if action == "talk" or not tree:
            session.wait(session.submit(f"m{step}"))
            tree |= {entry["entry_id"]: entry for entry in session.entries()}
        elif action == "navigate":
            session.rpc("navigate", entry_id=rng.choice(list(tree)))
        elif action == "fork":
            forked = fork(session, entry_id=rng.choice(list(tree)))
            trees[forked] = {each["entry_id"]: tree[each["entry_id"]] for each in forked.entries()}
        elif len(trees) > 1:
            session.rpc("delete")
            del trees[session]
    for session, tree in trees.items():
        assert session.rpc("tree", limit=500)["entries"] == list(tree.values())
    hits = anyy.rpc("session.search", query="m", limit=500)["hits"]
    assert sorted(hit["entry_id"] for hit in hits) == sorted(set().union(*trees.values()))
    assert sql(anyy, "SELECT count(*) FROM entries") == len(hits)
