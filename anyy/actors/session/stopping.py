"""Stopping and recovering. Both let the work settle first, and then close what it left open."""

import asyncio
from functools import partial
from typing import Any

from anyy.actors import orders, requests
from anyy.actors.session import flow, summarizing
from anyy.actors.session.actor import handles
from anyy.actors.session.live import Live
from anyy.conversation.entries import Entry, error_result
from anyy.conversation.errors import Failed
from anyy.conversation.state import Ending, Execution

RESUME_WITHIN_S = 3_600
MAX_INTERRUPTIONS = 3
KEPT_OUTPUT_CHARACTERS = 1_500  # fits the smallest window

STOPPED = "The user stopped this call before it finished. It may have had some of its effects."
UNKNOWN = (
    "anyy was interrupted while this call ran, so its outcome is unknown. It was not run again. "
    "Check its effects before you repeat it."
)


@handles(requests.Abort, needs_context=False)
async def abort(live: Live, request: requests.Abort) -> Any:
    execution = live.state.execution
    if execution is None or request.execution_id not in (None, execution.id):
        return {"stopped": False}
    return await stop(live)


async def stop(live: Live) -> asyncio.Future[Any]:
    """The decision is committed first, so a crash while it settles starts nothing either."""
    execution = live.execution
    if not execution.ending:
        await _decide(live, Ending("aborted"))
        live.halt()
    else:
        await flow.hold(live)  # what came since the first stop came before this one
        if not live.has_turn_or_timer:
            live.halt()
    live.stoppers.append(live.promise())
    return live.stoppers[-1]


async def _decide(live: Live, ending: Ending) -> None:
    execution = live.execution
    live.conversation.touch()
    execution.ending, execution.question, execution.retry = ending, None, None
    live.stop_timer()
    await flow.hold(live)


@handles(requests.Recover)
async def recover(live: Live, request: requests.Recover) -> None:
    if not live.state.is_working or live.has_turn_or_timer:
        return
    execution = live.execution
    live.conversation.touch()
    execution.interruptions += 1
    execution.retry, execution.summarizing = None, execution.requested_summary
    age = live.services.ids.now() - request.cut_off_at
    if not execution.ending and (reason := _reason_not_to_resume(execution, age)):
        await _decide(live, Ending("failed", f"{reason} Continue the session to go on."))
    if not execution.ending:
        _release_resumable_calls(live)
    waiting = [call_id for call_id, call in execution.calls.items() if not call.started]
    live.halt(rejoining=() if execution.ending else waiting)


def _reason_not_to_resume(execution: Execution, age: float) -> str | None:
    if execution.restored:
        return "This work was under way when the backup was made."
    if age > RESUME_WITHIN_S:
        return "This work was cut off more than an hour ago."
    if execution.interruptions >= MAX_INTERRUPTIONS:
        return f"This work was cut off {MAX_INTERRUPTIONS} times without progress."
    return None


@handles(orders.Settled)
async def settled(live: Live, report: orders.Settled) -> None:
    execution = live.execution
    ending = execution.ending
    if ending and not report.is_final:
        return  # a stop came during recovery, and its own halt follows
    left = f" Still running: {', '.join(report.left_running)}." if report.left_running else ""
    stoppers, live.stoppers = live.stoppers, []

    if execution.requested_summary:
        await summarizing.end_request(live, Failed("The summary was stopped, and nothing changed."))
    elif ending:
        await _end(live, ending, left)
    else:  # it was recovered
        _close_started_calls(live, UNKNOWN + left)
        await flow.advance(live)

    result = {"stopped": True} | ({"left_running": report.left_running} if left else {})
    for stopper in stoppers:
        live.after_commit(partial(stopper.set_result, result))


async def _end(live: Live, ending: Ending, left_running: str) -> None:
    execution = live.execution
    _keep_streamed_text(live)
    for call in execution.calls.values():
        call.started |= bool(call.notes)  # it did some of its work before it asked
    was_seen = ending.outcome == "aborted" and not execution.interruptions
    _close_started_calls(live, (STOPPED if was_seen else UNKNOWN) + left_running)
    live.conversation.close_open_calls("Not run: the turn ended first.")
    await flow.end(live, ending.outcome, ending.error)


def _keep_streamed_text(live: Live) -> None:
    text, thinking = live.stream.so_far() if live.stream else ("", "")
    if text or thinking:
        live.conversation.add_answer(Entry("assistant", text, thinking=thinking, ending="aborted"))


def _release_resumable_calls(live: Live) -> None:
    for call_id, call in live.conversation.context.open_calls.items():
        if call_id in live.execution.calls and live.services.toolbox.is_resumable(call.name):
            live.execution.calls[call_id].started = False


def _close_started_calls(live: Live, text: str) -> None:
    calls = live.execution.calls
    for call in list(live.conversation.context.open_calls.values()):
        if call.id in calls and calls[call.id].started:
            del calls[call.id]
            output = live.take_output(call.id)[-KEPT_OUTPUT_CHARACTERS:].strip()
            shown = f"\nIts output ended with:\n{output}" if output else ""
            live.conversation.append(error_result(call, text + shown))
