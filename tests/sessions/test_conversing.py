import pytest

from anyy.conversation.errors import Invalid, NotFound


def test_a_message_gets_its_answer(session, model):
    submission = session.submit("Hello")
    model.next().say("Hi ").reply("there")

    result = session.wait(submission)
    assert (result["outcome"], result["answer"], result["error"]) == ("completed", "Hi there", None)
    assert result["execution_id"] and result["run_id"]
    assert session.transcript() == [("user", "Hello"), ("assistant", "Hi there")]
    assert session.get()["title"] == "Hello"


def test_a_conversation_goes_on_after_a_restart_with_the_same_prefix(anyy, session):
    before = session.exchange("one", "1")
    anyy.restart()
    after = session.exchange("two", "2")

    assert after.said == ["one", "two"]
    assert after.messages[: len(before.messages)] == before.messages
    assert after.body["tools"] == before.body["tools"]


def test_a_result_is_its_own_and_never_changes(anyy, session, model):
    failed = session.submit("one")
    model.next().fail(400)
    first = session.wait(failed)
    session.exchange("two")
    anyy.restart()

    assert first["outcome"] == "failed"
    assert session.wait(failed) == first


def test_a_cut_reply_keeps_its_text_and_can_be_continued(session, model):
    submission = session.submit("write")
    model.next().reply("The start", reason="length")
    result = session.wait(submission)
    assert (result["outcome"], result["answer"]) == ("failed", "The start")

    continued = session.rpc("continue")
    call = model.next()
    call.reply(" and the end")
    assert call.messages[-2]["content"] == "The start"
    assert session.wait(continued["submission_id"])["answer"] == " and the end"


def test_followers_that_join_at_any_time_end_with_the_same_transcript(session, model):
    early = session.follow()
    submission = session.submit("count")
    call = model.next().say("one ").say("two ")
    early.until_text("one two ")
    late = session.follow()
    assert late.partial == "one two "

    call.say("three")
    late.until_text("one two three")
    call.reply()
    session.wait(submission)
    for follower in (early, late):
        while follower.session["status"] != "idle" or len(follower.entries) < 2:
            follower.next("state")
        assert (follower.entries, follower.partial) == (session.entries(), "")


def test_closing_a_client_changes_nothing(anyy, session, model):
    with anyy.connect() as other:
        submission = other.call("session.submit", session_id=session.id, text="hi")["submission_id"]
    model.next().reply("still here")
    assert session.wait(submission)["answer"] == "still here"


def test_lists_and_histories_come_in_pages(anyy, model):
    model.echo()
    sessions = [anyy.session() for _ in range(5)]
    for number in range(3):
        sessions[0].wait(sessions[0].submit(f"m{number}"))

    first = anyy.rpc("session.list", limit=3)
    second = anyy.rpc("session.list", limit=3, cursor=first["next_cursor"])
    listed = [each["session_id"] for each in first["sessions"] + second["sessions"]]
    assert listed == [sessions[0].id, *(each.id for each in sessions[:0:-1])]
    assert second["next_cursor"] is None
    assert anyy.rpc("session.list", kind="background")["sessions"] == []

    newest = sessions[0].rpc("history", limit=4)
    oldest = sessions[0].rpc("history", limit=4, cursor=newest["next_cursor"])
    assert oldest["entries"] + newest["entries"] == sessions[0].entries()
    assert (len(oldest["entries"]), oldest["next_cursor"]) == (2, None)


@pytest.mark.parametrize(
    ("params", "error", "words"),
    [
        ({"role": "poet"}, NotFound, "default, scribe"),
        ({"role": "../x"}, NotFound, "no role"),
        ({"model": "tset/m"}, Invalid, "Did you mean `test`"),
        ({"model": "m"}, Invalid, "PROVIDER/MODEL"),
        ({"cwd": "relative"}, Invalid, "full path"),
        ({"tools": ["ask_usr"]}, Invalid, "ask_user"),
        ({"effort": "max"}, Invalid, "off"),
    ],
)
def test_a_session_that_could_not_work_is_not_created(anyy, params, error, words):
    with pytest.raises(error, match=words):
        anyy.session(**params)
    assert anyy.rpc("session.list")["sessions"] == []
