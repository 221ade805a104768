"""Reading and rearranging history: pages, labels, navigation, forks and deletion."""

import asyncio
from collections.abc import Callable
from typing import Any

from anyy.actors import requests
from anyy.actors.runtime import spawn
from anyy.actors.session import stopping, summarizing
from anyy.actors.session.actor import handles
from anyy.actors.session.live import Destination, Live
from anyy.conversation import present, views
from anyy.conversation.conversation import Conversation
from anyy.conversation.entries import Entry
from anyy.conversation.errors import AnyyError, Conflict, Failed
from anyy.conversation.queues import Queues
from anyy.conversation.state import SessionState
from anyy.conversation.summaries import summary_of
from anyy.store import changes, deletion, tree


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
    live.conversation.change.labels[_entry(live, request.entry_id).id] = request.label or None
    return {}


@handles(requests.Navigate, needs_context=False)
async def navigate(live: Live, request: requests.Navigate) -> Any:
    live.require_idle("navigate")
    entry = _entry(live, request.entry_id)
    destination = _destination(entry, before=entry.kind == "user")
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
    return {"session": live.view(), **destination.editor}


@handles(requests.Fork, needs_context=False)
async def fork(live: Live, request: requests.Fork) -> Any:
    """This is one message, so the work that it stops is the work that ran when it arrived."""
    if point := request.entry_id or present.entry_id(live.state.head_id):
        entry = _entry(live, point)
        if request.before and entry.kind != "user" and entry.parent_id:
            destination = _destination(_entry(live, str(entry.parent_id)), before=False)
        else:
            destination = _destination(entry, before=request.before)
        if request.entry_id is None and not request.before:
            destination.setting = live.state.setting
    else:
        destination = Destination(None, live.state.setting, _editor(None))
    view = await _store_fork(live, destination)
    result = {"session": view, **destination.editor}
    if live.state.execution is None:
        return result
    try:
        settled = await stopping.stop(live)
        await live.commit()
    except AnyyError as error:
        raise _unsettled(view, error) from None
    return spawn(_once_settled(settled, result))


async def _store_fork(live: Live, destination: Destination) -> views.Session:
    services, source, head_id = live.services, live.state, destination.head_id
    now = services.ids.now()
    state = SessionState(
        services.ids.session(),
        source.role,
        source.cwd,
        destination.setting,
        title=source.title if head_id else "",
        created_at=now,
        active_at=now,
        head_id=head_id,
        base_id=head_id,
        tools=source.tools,
        withheld=source.withheld,
    )
    if head_id == source.head_id:
        state.context_tokens, state.context_window = source.context_tokens, source.context_window
    forked = Conversation(state, services.ids)
    if prompt := live.prompt():
        forked.adopt(prompt)
        state.prompt_stale = source.prompt_stale or source.kind != state.kind
    forked.loaded_context = await services.store.read(tree.last_batch, head_id)
    state.last_model = forked.context.last_model or source.last_model
    forked.close_open_calls("Not run here: this conversation was forked before the call ended.")
    forked.change.labels = await services.store.read(tree.labels_on_path, source.id, head_id)
    await services.store.write(changes.commit, state, forked.change, services.store.objects)
    view = services.view(state, Queues())
    services.feeds.publish_state(state.id, lambda: view)
    return view


async def _once_settled(settled: asyncio.Future[Any], result: dict[str, Any]) -> Any:
    try:
        await settled
    except AnyyError as error:
        raise _unsettled(result["session"], error) from None
    return result


def _unsettled(fork: views.Session, error: AnyyError) -> Failed:
    fork_id = fork["session_id"]
    message = f"The fork {fork_id} is stored, but its source's work could not be stopped. {error}"
    return Failed(message, session_id=fork_id)


@handles(requests.Delete, needs_context=False)
async def delete(live: Live, _request: requests.Delete) -> Any:
    live.require_idle("delete")
    if live.queues.inputs:
        raise Conflict("Cannot delete a session with waiting inputs. Clear its queue first.")
    await live.services.store.write(deletion.delete_session, live.state.id)
    live.is_deleted = True
    live.services.feeds.publish_deleted(live.state.id)
    return {}


def _entry(live: Live, entry_id: str) -> Entry:
    return live.services.store.peek(tree.entry_of, live.state, entry_id)


def _destination(entry: Entry, *, before: bool) -> Destination:
    returned = entry if before and entry.kind == "user" else None
    return Destination(entry.parent_id if before else entry.id, entry.setting, _editor(returned))


def _editor(message: Entry | None) -> dict[str, Any]:
    return {
        "editor_text": message.text if message else None,
        "editor_attachments": present.attachments(message.attachments if message else ()),
    }
