"""Making a tool's output fit for the history and the model."""

from msgspec.structs import replace

from anyy.conversation.tokens import cut_middle
from anyy.tools.context import ToolContext
from anyy.tools.tool import Output

MAX_TOKENS = 8_000


def token_limit(context: ToolContext) -> int:
    return min(MAX_TOKENS, context.scene.window // 6)


async def for_history(result: Output, context: ToolContext) -> Output:
    text = result.text.encode(errors="replace").decode()
    return replace(result, text=cut_middle(text, token_limit(context)))
