from anyy.conversation.questions import Question
from anyy.tools.context import ToolContext
from anyy.tools.tool import tool


@tool(asks_first=False)
async def ask_user(context: ToolContext, question: str) -> str:
    """Ask the user one question and wait for the answer. Use it only when you cannot go on."""
    return context.answer_to(Question("clarification", question)).text
