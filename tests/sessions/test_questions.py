import pytest

from anyy.conversation.errors import Conflict, Invalid
from anyy.conversation.questions import Question
from anyy.tools.context import Note, ToolContext
from anyy.tools.tool import tool


@pytest.fixture
def asking(session, model):
    session.first = session.submit("plan")
    model.next().use_all(("ask_user", {"question": "Where?"}), ("ask_user", {"question": "When?"}))
    session.result = session.wait(session.first)
    session.question_id = session.result["question"]["question_id"]
    return session


def test_a_batch_asks_one_question_at_a_time_across_a_restart(anyy, asking, model):
    asking.steer("steering")
    anyy.restart()
    assert asking.get()["question"]["text"] == "Where?"

    second = asking.wait(
        asking.rpc("answer", question_id=asking.question_id, text="Oslo")["submission_id"]
    )
    assert (second["outcome"], second["question"]["text"]) == ("needs_input", "When?")
    assert second["execution_id"] == asking.result["execution_id"]
    assert second["run_id"] != asking.result["run_id"]

    asking.rpc("answer", question_id=second["question"]["question_id"], text="May")
    call = model.next()
    assert (call.results, call.said) == (["Oslo", "May"], ["plan", "steering"])
    assert asking.wait(asking.first) == asking.result


@pytest.mark.parametrize("method", ["abort", "fork"])
def test_a_withdrawn_question_is_closed_and_its_outcome_stays(asking, method):
    asking.rpc(method)
    with pytest.raises(Conflict, match="closed"):
        asking.rpc("answer", question_id=asking.question_id, text="late")
    assert (asking.get()["status"], asking.wait(asking.first)) == ("idle", asking.result)
    assert len(asking.exchange("go on").results) == 2


@pytest.mark.parametrize("method", ["reload", "continue", "compact", "delete", "tools.configure"])
def test_a_session_with_a_question_is_not_idle(asking, method):
    with pytest.raises(Conflict):
        asking.rpc(method)


def test_free_text_is_never_an_approval(anyy, session, model):
    launched = []

    @tool()
    def launch() -> str:
        """Launch."""
        launched.append(True)
        return "launched"

    anyy.gateway.services.toolbox.add(launch)
    submission = session.submit("go")
    model.next().use("launch")
    question_id = session.wait(submission)["question"]["question_id"]
    with pytest.raises(Invalid, match="approval"):
        session.rpc("answer", question_id=question_id, text="yes")
    session.submit("yes, do it")
    assert (session.get()["status"], launched) == ("needs_input", [])

    session.rpc("answer", question_id=question_id, approve=False, reason="too risky")
    assert "too risky" in model.next().results[0]
    assert launched == []


def test_a_call_stopped_at_a_question_after_some_work_is_not_called_unrun(anyy, session, model):
    @tool(asks_first=False)
    async def stepwise(context: ToolContext) -> str:
        """Works, then asks."""
        await context.note(Note({"first step": "done"}))
        return context.answer_to(Question("clarification", "Go on?")).text

    anyy.gateway.services.toolbox.add(stepwise)
    submission = session.submit("go")
    model.next().use("stepwise")
    session.wait(submission)
    session.rpc("abort")
    assert "some of its effects" in session.entries()[-1]["text"]
