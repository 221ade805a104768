"""Making a new session from one path of this one."""

import asyncio
from typing import Any

from anyy.actors import requests
from anyy.actors.runtime import spawn
from anyy.actors.session import stopping
from anyy.actors.session.actor import handles
from anyy.actors.session.live import Live
from anyy.conversation import present, views
from anyy.conversation.conversation import Conversation
from anyy.conversation.destination import Destination
from anyy.conversation.errors import AnyyError, Failed
from anyy.conversation.queues import Queues
from anyy.conversation.state import SessionState
from anyy.store import changes, tree


@handles(requests.Fork, needs_context=False)
async def fork(live: Live, request: requests.Fork) -> Any:
    """This is one message, so the work that it stops is the work that ran when it arrived."""
    destination = _fork_point(live, request)
    view = await _store_fork(live, destination)
    result = destination.reached(view)
    if live.state.execution is None:
        return result
    try:
        settled = await stopping.stop(live)
        await live.commit()
    except AnyyError as error:
        raise _unsettled(view, error) from None
    return spawn(_once_settled(settled, result))


def _fork_point(live: Live, request: requests.Fork) -> Destination:
    state = live.state
    point = request.entry_id or present.entry_id(state.head_id)
    if point is None or not (request.entry_id or request.before):
        return Destination(state.head_id, state.setting)
    entry = live.entry(point)
    if not request.before:
        return Destination.after(entry)
    if entry.kind == "user" or entry.parent_id is None:
        return Destination.before(entry)
    return Destination.after(live.entry(str(entry.parent_id)))  # so a model change is undone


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
