from datetime import datetime
from typing import Annotated

from anyy.store import search, sessions, tree
from anyy.store.search_text import searched_in
from anyy.tools.context import ToolContext
from anyy.tools.tool import tool

HITS = 10
SNIPPET_CHARACTERS = 300


@tool(asks_first=False, together=True)
async def search_sessions(
    context: ToolContext,
    query: Annotated[str, "A few words; a message must contain them all"] = "",
    entry_id: Annotated[int, "Instead, read this hit in full with its neighbours"] = 0,
) -> str:
    """Search all past conversations, newest first."""
    store = context.store
    if entry_id:
        entries = await store.read(tree.around, entry_id)
        return "\n\n".join(
            f"[entry {each.id}] {each.kind}: {searched_in(each)}" for each in entries
        )
    execution = store.peek(sessions.load, context.scene.session_id).execution
    asking = execution.inputs if execution else []  # the question is no answer to itself
    hits = await search.find(store, query, HITS, length=SNIPPET_CHARACTERS, skip=asking)
    return "\n\n".join(map(_describe, hits)) or "No message holds all of these words. Try fewer."


def _describe(hit: search.Hit) -> str:
    day = datetime.fromtimestamp(hit["created_at"]).date()
    return (
        f"[entry {hit['entry_id']}] {day}, session {hit['session_id']} “{hit['title']}”\n"
        f"{hit['entry_kind']}: {hit['snippet']}"
    )
