import base64

import pytest

from anyy.conversation.errors import Conflict, NotFound
from tests.history.support import NOTE_HASH, hold_an_input, id_of, talk, with_note
from tests.support.gates import next_commit_held
from tests.support.harness import Conversation


def texts(page):
    return [entry["text"] for entry in page["entries"]]


def test_choosing_a_user_message_moves_before_it_and_returns_it(anyy, session, model):
    talk(session, "one", "two")
    follower = session.follow()

    moved = session.rpc("navigate", entry_id=id_of(session, "two"))
    assert (moved["editor_text"], moved["session"]["status"]) == ("two", "idle")
    assert moved["session"]["head_id"] == follower.next("moved")["head_id"] == id_of(session, "ONE")
    anyy.restart()
    assert session.exchange("three", "THREE").said == ["one", "three"]
    assert texts(session.rpc("tree")) == ["one", "ONE", "two", "TWO", "three", "THREE"]

    assert session.rpc("navigate", entry_id=id_of(session, "TWO"))["editor_text"] is None
    assert session.exchange("four").said == ["one", "two", "four"]
    assert len(model.calls) == 4


def test_the_first_message_can_be_taken_back_with_its_attachments(session):
    with_note(session)
    moved = session.rpc("navigate", entry_id=id_of(session, "see this"))
    assert [file["hash"] for file in moved["editor_attachments"]] == [NOTE_HASH]
    assert (moved["session"]["head_id"], session.entries()) == (None, [])
    assert session.exchange("afresh").said == ["afresh"]


def test_the_tree_comes_in_pages_and_belongs_to_one_session(anyy, session):
    other = anyy.session()
    for text in ("a", "b", "c"):
        talk(session, text)
        talk(other, text + "2")
        session.rpc("navigate", entry_id=id_of(session, "A"))

    page = session.rpc("tree", limit=4)
    older = session.rpc("tree", limit=4, cursor=page["next_cursor"])
    assert texts(older) + texts(page) == list("aAbBcC") and older["next_cursor"] is None
    assert page["head_id"] == id_of(session, "A")
    for entry_id in (id_of(other, "a2"), "999", "x", "9" * 40):
        for method, params in [("navigate", {}), ("fork", {}), ("label", {"label": "x"})]:
            with pytest.raises(NotFound, match="no entry"):
                session.rpc(method, entry_id=entry_id, **params)


def test_labels_are_set_replaced_and_removed(anyy, session):
    talk(session, "one")
    first, second = (entry["entry_id"] for entry in session.entries())
    for entry_id, label in [(first, "a"), (first, "b"), (second, "c"), (second, None)]:
        session.rpc("label", entry_id=entry_id, label=label)
    anyy.restart()
    assert [entry["label"] for entry in session.entries()] == ["b", None]


def test_navigating_restores_the_model_and_effort_of_that_place(session):
    talk(session, "one")
    session.rpc("model.set", model="test/other", effort="high")
    talk(session, "two")

    back = session.rpc("navigate", entry_id=id_of(session, "ONE"))["session"]
    assert (back["model"], back["effort"]) == ("test/m", None)
    assert session.exchange("three").body["model"] == "m"
    forth = session.rpc("navigate", entry_id=id_of(session, "two"))["session"]
    assert (forth["model"], forth["effort"]) == ("test/other", "high")


def test_a_virtual_model_that_is_gone_falls_back_to_the_branchs_last_model(anyy, model):
    anyy.configure('[virtual_models.steady]\nmodels = ["test/first"]')
    session = anyy.session(model="steady")
    session.exchange("one", "long " * 100)
    compacted = session.begin("compact")
    model.next().reply("notes")
    head_id = compacted()["head_id"]
    anyy.configure('[virtual_models.steady]\nmodels = ["test/second"]')
    talk(session, "two")
    anyy.configure()

    session.rpc("navigate", entry_id=head_id)
    assert session.exchange("three").body["model"] == "first"


def test_going_on_from_a_tool_call_gives_it_a_result(session, model):
    submission = session.submit("look")
    model.next().use("search_sessions", query="x")
    model.next().reply("found")
    session.wait(submission)
    session.rpc("navigate", entry_id=session.entries()[1]["entry_id"])
    (result,) = session.exchange("never mind").results
    assert result.startswith("Not run")


def test_an_image_that_was_refused_fails_no_later_turn_or_fork(anyy, session, model):
    image = {"name": "a.png", "data": base64.b64encode(b"\x89PNG\r\n\x1a\n...").decode()}
    submission = session.submit("look", attachments=[image])
    call = model.next()
    call.fail(400)
    assert "image_url" in str(call.messages) and session.wait(submission)["outcome"] == "failed"

    forked = Conversation(anyy.restart(), session.rpc("fork")["session"]["session_id"])
    for each in (session, forked):
        assert "image_url" not in str(each.exchange("never mind").messages)


@pytest.mark.parametrize("method", ["navigate", "compact", "reload", "continue", "delete"])
@pytest.mark.parametrize("status", ["running", "needs_input", "summarizing", "retrying"])
def test_a_busy_session_refuses_and_goes_on(anyy, session, model, method, status):
    anyy.configure("[retry]\nbase_delay_s = 60")
    talk(session, "one")
    session.begin("compact") if status == "summarizing" else session.submit("two")
    call = model.next()
    if status == "needs_input":
        call.use("ask_user", question="Which?")
    elif status == "retrying":
        call.fail(503)
    before = session.until(status)

    params = {"entry_id": id_of(session, "one")} if method == "navigate" else {}
    with pytest.raises(Conflict, match="busy"):
        session.rpc(method, **params)
    after = session.get()
    assert all(after[key] == before[key] for key in ("status", "execution_id", "head_id"))


def test_navigating_leaves_held_inputs_held(session, model):
    talk(session, "one")
    hold_an_input(session)
    moved = session.rpc("navigate", entry_id=id_of(session, "ONE"))["session"]
    assert (moved["status"], session.waiting()) == ("idle", ["held"])
    session.rpc("continue")
    assert model.next().said == ["one", "held"]


def test_an_input_that_meets_a_navigation_lands_on_one_side_of_it(anyy, session, model):
    talk(session, "one", "two")
    target = id_of(session, "ONE")
    with next_commit_held(anyy) as reached:
        moved = session.begin("navigate", entry_id=target)
        reached()
        submitted = session.begin("submit", text="after")
    call = model.next()
    call.reply("ok")
    assert moved()["session"]["head_id"] == target and call.said == ["one", "after"]
    session.wait(submitted()["submission_id"])

    with next_commit_held(anyy) as reached:
        session.begin("submit", text="before")
        reached()
        moved = session.begin("navigate", entry_id=target)
    with pytest.raises(Conflict):
        moved()
    assert model.next().said == ["one", "after", "before"]


def test_the_branch_that_is_left_can_be_summarised(session, model):
    talk(session, "shared", "detour")
    moved = session.begin("navigate", entry_id=id_of(session, "detour"), summarize=True)
    call = model.next()
    assert "DETOUR" in call.said[0] and "shared" not in call.said[0]
    assert session.get()["head_id"] == id_of(session, "DETOUR")
    call.reply("We tried a detour.")

    assert moved()["editor_text"] == "detour"
    assert session.transcript()[1:] == [("assistant", "SHARED"), ("summary", "We tried a detour.")]
    shared, summary, _ = session.exchange("on").said
    assert shared == "shared" and "We tried a detour." in summary


def test_nothing_is_summarised_when_nothing_is_left(session, model):
    talk(session, "one", "two")
    session.rpc("navigate", entry_id=id_of(session, "ONE"))
    session.rpc("navigate", entry_id=id_of(session, "TWO"), summarize=True)
    assert (len(model.calls), session.transcript()[-1]) == (2, ("assistant", "TWO"))


def test_a_title_comes_from_the_first_message_until_it_is_renamed(session, model):
    talk(session, "  Plan\nthe trip " + "far " * 40, "two")
    title = session.get()["title"]
    assert title.startswith("Plan the trip far") and len(title) <= 60 and len(model.calls) == 2
    session.rpc("rename", title="Trip")
    talk(session, "three")
    assert session.get()["title"] == "Trip"
