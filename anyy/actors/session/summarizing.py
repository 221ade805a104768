"""Summaries: compaction, automatic or requested, and the summary of a branch that is left."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

from anyy.actors import orders, requests
from anyy.actors.session import budgets, flow
from anyy.actors.session.actor import handles
from anyy.actors.session.live import Live
from anyy.actors.session.operation import Operation, SummaryRequest
from anyy.conversation.destination import Destination
from anyy.conversation.entries import Entry
from anyy.conversation.errors import AnyyError, Conflict, Failed
from anyy.conversation.replies import ModelError
from anyy.conversation.summaries import Summary, plan_compaction
from anyy.conversation.tokens import too_long
from anyy.store import tree

log = logging.getLogger(__name__)

NOTHING_TO_COMPACT = "There is nothing to compact yet."
SMALLEST_WINDOW = 4_096


@handles(requests.Compact)
async def compact(live: Live, request: requests.Compact) -> asyncio.Future[Any]:
    live.require_idle("compact")
    if all(entry.compaction for entry in live.conversation.context.entries):
        raise Conflict(NOTHING_TO_COMPACT)
    return request_summary(live, lambda fit: _compaction(live, fit, request.instructions or ""))


def request_summary(
    live: Live, plan: Callable[[orders.Fit], Summary | None], destination: Destination | None = None
) -> asyncio.Future[Any]:
    request = SummaryRequest(plan, destination, live.promise())
    live.operation = Operation(live.services.profile.current_settings().retry, requested=request)
    live.conversation.begin_summary()
    live.execution.summarizing = True
    go_on(live)
    return request.reply


@handles(orders.Measured)
async def measured(live: Live, report: orders.Measured) -> None:
    operation = live.operation
    if live.execution.ending:
        return
    operation.compacted = True
    live.state.context_window = report.fit.window
    # After one failure, compaction is tried again only when there is no other way.
    can_wait = operation.compaction_failed and _size(live, report.fit) <= report.fit.window
    if not can_wait and await _begin(live, _plan(live, report.fit)):
        return
    if live.execution.requested_summary:
        await end_request(live, Conflict(NOTHING_TO_COMPACT))
    else:
        await flow.advance(live)


async def make_room(live: Live, error: ModelError, fit: orders.Fit | None) -> bool:
    """After an overflow, compact once more, or make a summary's pieces smaller."""
    operation = live.operation
    if operation.summary and (planned := operation.fit):
        if error.window and error.window < planned.window:
            return await _begin(live, _plan(live, planned._replace(window=error.window)))
        return operation.summary.shrink() and await _begin(live, operation.summary)
    if operation.overflow or fit is None:
        return False
    operation.compacted, operation.overflow = True, str(error)
    # The request did not fit, whatever the window was thought to be.
    window = min(fit.window, error.window or max(_size(live, fit), SMALLEST_WINDOW))
    return await _begin(live, _plan(live, fit._replace(window=window)))


def _size(live: Live, fit: orders.Fit) -> int:
    return live.conversation.context.tokens(fit.prompt_tokens)


def _plan(live: Live, fit: orders.Fit) -> Summary | None:
    live.operation.fit = fit
    request = live.operation.requested
    return request.plan(fit) if request else _compaction(live, fit)


def _compaction(live: Live, fit: orders.Fit, instructions: str = "") -> Summary | None:
    return plan_compaction(
        live.conversation.context.entries,
        window=fit.window,
        prompt_tokens=fit.prompt_tokens,
        inputs=set(live.execution.inputs),
        instructions=instructions,
    )


async def _begin(live: Live, summary: Summary | None) -> bool:
    if summary is None:
        return False
    live.conversation.touch()
    live.execution.summarizing = True
    live.operation.summary, live.operation.retries = summary, 0
    if reason := budgets.reason_to_end(live):
        await abandon(live, reason)
    else:
        go_on(live)
    return True


def go_on(live: Live) -> None:
    if summary := live.operation.summary:
        live.order(orders.Summarize(live.snapshot(), summary.request()))
    else:
        live.order(orders.Measure(live.snapshot(), live.prompt()))


@handles(orders.Summarized)
async def summarized(live: Live, report: orders.Summarized) -> None:
    live.conversation.spend(report.reply)
    summary, notes = live.operation.summary, report.reply.text.strip()
    if live.execution.ending:
        return
    assert summary
    if report.reply.cut or not notes:
        await abandon(live, "It was cut short." if report.reply.cut else "It was empty.")
        return
    summary.fold(notes)
    if summary.remaining:
        await _begin(live, summary)
    else:
        await _apply(live, summary, report.reply.model)


async def _apply(live: Live, summary: Summary, model: str) -> None:
    conversation, request = live.conversation, live.operation.requested
    if request and request.destination:
        await move(live, request.destination)
    conversation.close_open_calls("Not run on this branch.")
    if summary.compaction:
        # It may be all that is left to say which physical model spoke last.
        conversation.append(
            Entry("summary", summary.notes, compaction=summary.compaction, model=model)
        )
        live.state.prompt_stale, live.state.time_told_at = True, 0
    else:
        conversation.append(Entry("summary", summary.notes))
    _recount(live)
    if live.execution.requested_summary:
        await end_request(live, None)
    else:
        _return_to_reply(live)
        await flow.advance(live)


async def move(live: Live, destination: Destination) -> None:
    context = await live.services.store.read(tree.context, destination.head_id)
    live.conversation.move_head(destination.head_id, destination.setting, context)
    _recount(live)


def _recount(live: Live) -> None:
    prompt = live.prompt()
    prompt_tokens = prompt.tokens(with_tools=True) if prompt else 0
    live.state.context_tokens = live.conversation.context.tokens(prompt_tokens)


async def abandon(live: Live, cause: str) -> None:
    """The summary is not applied. A run goes on without it, if its request may still fit."""
    operation = live.operation
    if live.execution.requested_summary:
        await end_request(live, Failed(f"The summary failed, and nothing changed. {cause}"))
    elif problem := operation.overflow or _reason_it_cannot_fit(live):
        await flow.fail(live, f"{problem} Compacting the history failed. {cause}")
    else:
        log.warning("Session %s goes on without compacting: %s", live.state.id, cause)
        operation.compaction_failed = True
        _return_to_reply(live)
        await flow.advance(live)


def _reason_it_cannot_fit(live: Live) -> str | None:
    fit = live.operation.fit
    assert fit
    if (size := _size(live, fit)) <= fit.window:
        return None
    return too_long("The request", size, live.state.setting.model, fit.window)


def _return_to_reply(live: Live) -> None:
    live.conversation.touch()
    live.execution.summarizing = False
    live.operation.summary, live.operation.retries = None, 0


async def end_request(live: Live, error: AnyyError | None) -> None:
    request = live.operation.requested  # None after a crash, when nobody waits for it
    await flow.end(live, "failed" if error else "completed")
    if request:
        live.after_commit(lambda: request.answer(live.view(), error))
