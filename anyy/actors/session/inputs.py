"""Accepting inputs, and changing those that wait."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from anyy.actors import requests
from anyy.actors.session import flow
from anyy.actors.session.actor import handles
from anyy.actors.session.live import Live
from anyy.conversation import present, views
from anyy.conversation.entries import Attachment
from anyy.conversation.errors import Conflict, Invalid, NotFound
from anyy.conversation.queues import Input, Modes, Queues
from anyy.store import sessions


@handles(requests.Submit)
async def submit(live: Live, request: requests.Submit) -> Any:
    if first := _first_result(live, "submit", request.key):
        return first
    _require_content(request.text, request.attachments)
    new = Input(live.services.ids.ordered(), request.text, request.attachments, request.queue)
    is_idle = live.state.execution is None
    if is_idle and not live.queues.inputs:
        flow.begin(live, (new,))
        await flow.advance(live)
    else:
        await live.queue(Queues.add, new)
        if is_idle:
            await flow.start_next(live)
    live.conversation.change.admitted = request.attachments
    return _remember(live, "submit", request.key, {"submission_id": new.id})


@handles(requests.Continue)
async def continue_(live: Live, _request: requests.Continue) -> Any:
    live.require_idle("continue")
    if not (live.queues.inputs or live.state.was_cut_short):
        raise Conflict("There is nothing to continue. Send a message.")
    flow.begin(live, await live.queue(Queues.take_held))
    reply = {
        "execution_id": live.execution.id,
        "submission_id": live.conversation.bind(live.services.ids.ordered()),
    }
    await flow.advance(live)
    return reply


@handles(requests.ListQueues, needs_context=False)
async def list_queues(live: Live, _request: requests.ListQueues) -> views.Queues:
    return present.queues(live.queues)


@handles(requests.PeekQueues, needs_context=False)
async def peek(live: Live, _request: requests.PeekQueues) -> Any:
    return {"inputs": [present.waiting_input(each) for each in live.queues.peek()]}


@handles(requests.ClearQueues, needs_context=False)
async def clear(live: Live, request: requests.ClearQueues) -> Any:
    if first := _first_result(live, "clear", request.key):
        return first
    removed = await live.queue(Queues.clear)
    live.conversation.remove(removed)
    result = {"inputs": [present.waiting_input(each) for each in removed]}
    return _remember(live, "clear", request.key, result)


@handles(requests.SteerInput, needs_context=False)
async def steer(live: Live, request: requests.SteerInput) -> views.Queues:
    with _changing(live, request.submission_id):
        await live.queue(Queues.steer, request.submission_id)
    return present.queues(live.queues)


@handles(requests.CancelInput, needs_context=False)
async def cancel(live: Live, request: requests.CancelInput) -> views.Queues:
    with _changing(live, request.submission_id):
        live.conversation.remove(await live.queue(Queues.cancel, request.submission_id))
    return present.queues(live.queues)


@handles(requests.UpdateInput, needs_context=False)
async def update(live: Live, request: requests.UpdateInput) -> views.Queues:
    with _changing(live, request.submission_id):
        old = live.queues.find(request.submission_id)
        text = old.text if request.text is None else request.text
        attachments = old.attachments if request.attachments is None else request.attachments
        _require_content(text, attachments)
        await live.queue(Queues.edit, old.id, text, attachments, request.revision)
    live.conversation.change.admitted = request.attachments or ()
    return present.queues(live.queues)


@handles(requests.QueueModes, needs_context=False)
async def modes(live: Live, request: requests.QueueModes) -> Any:
    old = live.queues.modes
    new = Modes(request.steering or old.steering, request.follow_up or old.follow_up)
    if new != old:
        await live.queue(Queues.with_modes, new)
        live.conversation.touch().modes = new
    return {"steering": new.steering, "follow_up": new.follow_up}


@contextmanager
def _changing(live: Live, submission_id: str) -> Iterator[None]:
    """A conflict carries the current queues, so that a client can redraw them."""
    try:
        yield
    except Conflict as conflict:
        if not live.services.store.peek(sessions.has_submission, live.state.id, submission_id):
            raise NotFound(f"This session has no submission {submission_id!r}.") from None
        raise Conflict(str(conflict), queue=present.queues(live.queues)) from None


def _require_content(text: str, attachments: tuple[Attachment, ...]) -> None:
    if not attachments and (not text or text.isspace()):
        raise Invalid("The message is empty. Write something, or attach a file.")


def _first_result(live: Live, method: str, key: str | None) -> Any:
    return live.services.store.peek(sessions.keyed_result, live.state.id, method, key)


def _remember(live: Live, method: str, key: str | None, result: Any) -> Any:
    if key:
        live.conversation.change.keys[f"{method}:{key}"] = result
    return result
