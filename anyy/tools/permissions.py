"""Which calls need the user's approval."""

from typing import Any

import orjson

from anyy.conversation.questions import Grant, Question
from anyy.tools.context import ToolContext


def permit_call(context: ToolContext, name: str, arguments: dict[str, Any]) -> None:
    """For a tool that anyy knows nothing about, such as an MCP server's."""
    settings, grant = context.profile.settings.tools, Grant("tool", name)
    if (
        settings.approval == "allow"
        or name in settings.allow_tools
        or grant in context.scene.grants
    ):
        return
    detail = orjson.dumps(arguments, option=orjson.OPT_INDENT_2).decode()
    context.require_approval(Question("approval", f"Call {name}?", detail, grant=grant))
