from anyy.conversation.questions import Grant, Question
from anyy.tools.context import ToolContext
from anyy.tools.tool import tool
from tests.support.harness import Conversation


@tool(asks_first=False)
async def launch(context: ToolContext) -> str:
    """Needs approval."""
    grant = Grant("tool", "launch")
    if grant not in context.scene.grants:
        context.require_approval(Question("approval", "Launch?", grant=grant))
    return "launched"


def background_sessions(anyy):
    """Latest activity first."""
    listed = anyy.rpc("session.list", kind="background", limit=500)["sessions"]
    return [Conversation(anyy, each["session_id"]) for each in listed]


def answer(session, **params):
    question_id = session.until("needs_input")["question"]["question_id"]
    return session.rpc("answer", question_id=question_id, **params)["submission_id"]


def calls_by_prompt(model, count):
    return {call.said[0]: call for call in [model.next() for _ in range(count)]}
