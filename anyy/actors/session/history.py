"""Reading and rearranging history: pages, labels, navigation and deletion."""

from collections.abc import Callable
from typing import Any

from anyy.actors import requests
from anyy.actors.session import summarizing
from anyy.actors.session.actor import handles
from anyy.actors.session.live import Live
from anyy.conversation import present, views
from anyy.conversation.destination import Destination
from anyy.conversation.errors import Conflict
from anyy.conversation.summaries import summary_of
from anyy.store import deletion, tree


@handles(requests.History, needs_context=False)
async def history(live: Live, request: requests.History) -> Any:
    entries, cursor = await _page(live, tree.history, request.cursor, request.limit)
    return {"entries": entries, "next_cursor": cursor}


@handles(requests.Tree, needs_context=False)
async def whole_tree(live: Live, request: requests.Tree) -> Any:
    entries, cursor = await _page(live, tree.whole_tree, request.cursor, request.limit)
    head_id = present.entry_id(live.state.head_id)
    return {"entries": entries, "head_id": head_id, "next_cursor": cursor}


@handles(requests.Subscribe, needs_context=False)
async def subscribe(live: Live, request: requests.Subscribe) -> views.Snapshot:
    entries: list[views.Entry] = []
    cursor = None
    if live.state.head_id is not None:  # a new session needs no trip to a thread
        entries, cursor = await _page(live, tree.history, None, requests.DEFAULT_PAGE)
    # Nothing is awaited from here on, so the events begin exactly where the snapshot ends.
    text, thinking = live.stream.so_far() if live.stream else ("", "")
    live.services.feeds.subscribe(live.state.id, request.subscriber)
    if live.stream:
        live.stream.repeat_output(request.subscriber)
    return {
        "session": live.view(),
        "entries": entries,
        "next_cursor": cursor,
        "partial": text,
        "partial_thinking": thinking,
    }


async def _page(
    live: Live, query: Callable[..., tree.Page], cursor: str | None, limit: int
) -> tree.Page:
    return await live.services.store.read(query, live.state, cursor, requests.page_size(limit))


@handles(requests.Label, needs_context=False)
async def label(live: Live, request: requests.Label) -> Any:
    live.conversation.change.labels[live.entry(request.entry_id).id] = request.label or None
    return {}


@handles(requests.Navigate, needs_context=False)
async def navigate(live: Live, request: requests.Navigate) -> Any:
    live.require_idle("navigate")
    entry = live.entry(request.entry_id)
    destination = Destination.before(entry) if entry.kind == "user" else Destination.after(entry)
    store, head_id = live.services.store, live.state.head_id
    if request.summarize and (
        left := await store.read(tree.left_behind, head_id, destination.head_id)
    ):
        return summarizing.request_summary(
            live,
            lambda fit: summary_of(left, fit.window, fit.window - fit.prompt_tokens),
            destination,
        )
    await summarizing.move(live, destination)
    return destination.reached(live.view())


@handles(requests.Delete, needs_context=False)
async def delete(live: Live, _request: requests.Delete) -> Any:
    live.require_idle("delete")
    if live.queues.inputs:
        raise Conflict("Cannot delete a session with waiting inputs. Clear its queue first.")
    await live.services.store.write(deletion.delete_session, live.state.id)
    live.is_deleted = True
    live.services.feeds.publish_deleted(live.state.id)
    return {}
