"""Search over all sessions."""

from typing import Any

from anyy.actors import requests
from anyy.actors.requests import Line, PageSize, Parameters
from anyy.conversation.state import SessionKind
from anyy.gateway.connection import Connection
from anyy.gateway.methods import method
from anyy.store import search


class Search(Parameters, frozen=True):
    query: Line
    limit: PageSize = 20
    kind: SessionKind | None = None


@method(
    "session.search",
    "{hits: [{session_id, entry_id, snippet, title, kind, entry_kind, created_at}]}",
)
async def search_sessions(connection: Connection, params: Search) -> Any:
    """The newest entries that hold every word of `query`, in any case and as any part of a word."""
    store, limit = connection.gateway.services.store, requests.page_size(params.limit)
    return {"hits": await search.find(store, params.query, limit, kind=params.kind)}
