"""Summaries: compaction, automatic or requested, and the summary of a branch that is left."""

import asyncio
from collections.abc import Callable
from typing import Any

from anyy.actors import orders, requests
from anyy.actors.session import budgets, flow
from anyy.actors.session.actor import handles
from anyy.actors.session.live import Destination, Live, Operation
from anyy.conversation.entries import Entry
from anyy.conversation.errors import AnyyError, Conflict, Failed
from anyy.conversation.replies import ModelError
from anyy.conversation.summaries import Summary, plan_compaction
from anyy.store import tree

NOTHING_TO_COMPACT = "There is nothing to compact yet."


@handles(requests.Compact)
async def compact(live: Live, request: requests.Compact) -> asyncio.Future[Any]:
    live.require_idle("compact")
    if all(entry.compaction for entry in live.conversation.context.entries):
        raise Conflict(NOTHING_TO_COMPACT)
    return request_summary(live, lambda fit: _plan(live, fit, request.instructions or ""))


def request_summary(
    live: Live, plan: Callable[[orders.Fit], Summary | None], destination: Destination | None = None
) -> asyncio.Future[Any]:
    policy, requester = live.services.profile.current_settings().retry, live.promise()
    live.operation = Operation(policy, plan=plan, destination=destination, requester=requester)
    live.conversation.begin_summary()
    live.execution.summarizing = True
    go_on(live)
    return requester


@handles(orders.Measured)
async def measured(live: Live, report: orders.Measured) -> None:
    operation = live.operation
    if live.execution.ending:
        return
    operation.compacted = True
    live.state.context_window = report.fit.window
    if await _begin(
        live, operation.plan(report.fit) if operation.plan else _plan(live, report.fit)
    ):
        return
    if live.execution.requested_summary:
        await end_request(live, Conflict(NOTHING_TO_COMPACT))
    else:
        flow.call_model(live)


async def make_room(live: Live, error: ModelError, fit: orders.Fit | None) -> bool:
    """After an overflow, compact once more, or make a summary's pieces smaller."""
    operation = live.operation
    if operation.summary:
        return operation.summary.shrink() and await _begin(live, operation.summary)
    if operation.overflow or fit is None:
        return False
    operation.compacted, operation.overflow = True, str(error)
    # The request did not fit, whatever the window was thought to be.
    tokens = live.conversation.context.tokens(fit.prompt_tokens)
    window = min(fit.window, error.window or max(tokens, 4_096))
    return await _begin(live, _plan(live, orders.Fit(window, fit.prompt_tokens)))


def _plan(live: Live, fit: orders.Fit, instructions: str = "") -> Summary | None:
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
        await _apply(live, summary)


async def _apply(live: Live, summary: Summary) -> None:
    conversation, operation = live.conversation, live.operation
    if operation.destination:
        await move(live, operation.destination)
    conversation.close_open_calls("Not run on this branch.")
    conversation.append(Entry("summary", summary.notes, compaction=summary.compaction))
    if summary.compaction:
        live.state.prompt_stale, live.state.time_told_at = True, 0
    _recount(live)
    if live.execution.requested_summary:
        await end_request(live, None)
    else:
        _return_to_reply(live)
        await flow.advance(live)


async def move(live: Live, destination: Destination) -> None:
    context = await live.services.store.read(tree.context, destination.head_id)
    live.conversation.move_head(destination.head_id, destination.setting, context, live.prompt())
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
    elif operation.overflow:
        await flow.fail(live, f"{operation.overflow} Compacting the history failed too. {cause}")
    else:
        operation.compaction_failed = True
        _return_to_reply(live)
        await flow.advance(live)


def _return_to_reply(live: Live) -> None:
    live.conversation.touch()
    live.execution.summarizing = False
    live.operation.summary, live.operation.retries = None, 0


async def end_request(live: Live, error: AnyyError | None) -> None:
    requester, destination = live.operation.requester, live.operation.destination
    await flow.end(live, "failed" if error else "completed")

    def reply() -> None:
        if requester is None or requester.done():
            return
        if error:
            requester.set_exception(error)
        elif destination:
            requester.set_result({"session": live.view(), **destination.editor})
        else:
            requester.set_result(live.view())

    live.after_commit(reply)
