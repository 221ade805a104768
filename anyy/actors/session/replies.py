"""What a session does with a model's reply, or with its failure."""

from typing import Any

from anyy.actors import orders, requests
from anyy.actors.retry_timer import delay_before
from anyy.actors.session import flow, summarizing
from anyy.actors.session.actor import handles
from anyy.actors.session.live import Live
from anyy.conversation.replies import ModelError
from anyy.conversation.state import RetryWait

CUT = "The reply reached the model's output limit. Continue the session to get the rest."


@handles(orders.Replied)
async def replied(live: Live, report: orders.Replied) -> None:
    if live.execution.ending:
        live.conversation.spend(report.reply)
        return
    conversation, state, operation = live.conversation, live.state, live.operation
    if state.prompt_stale or state.prompt_hash is None:
        conversation.adopt(report.prompt)
    conversation.spend(report.reply)
    entry = conversation.add_reply(report.reply)
    state.context_window = report.fit.window
    state.context_tokens = conversation.context.tokens(report.fit.prompt_tokens)
    operation.retries, operation.compacted, operation.overflow = 0, False, None

    repeat_limit = live.services.profile.settings.limits.repeated_calls
    if report.reply.cut:
        await flow.fail(live, CUT)
    elif live.execution.repeats > repeat_limit:
        await flow.fail(
            live,
            f"The model made the same call of {entry.calls[0].name} {repeat_limit + 1} times in a "
            "row. Tell it what to try instead, or raise `limits.repeated_calls`.",
        )
    elif entry.calls or live.queues.of("steering"):
        await flow.advance(live)
    else:
        await flow.end(live, "completed")


@handles(orders.Lost)
async def lost(live: Live, report: orders.Lost) -> None:
    live.conversation.spend(report.reply)


@handles(orders.ModelFailed)
async def model_failed(live: Live, report: orders.ModelFailed) -> None:
    if live.execution.ending:
        return
    error, operation = report.error, live.operation
    policy = operation.policy
    if error.kind == "transient" and policy.enabled and operation.retries < policy.max_retries:
        _wait_for_retry(live, error)
    elif error.kind == "overflow" and await summarizing.make_room(live, error, report.fit):
        return
    elif live.execution.summarizing:
        await summarizing.abandon(live, str(error))
    elif error.kind in ("request", "overflow"):
        await flow.fail(live, f"{error}{_withhold_media(live)}")
    else:
        await flow.fail(live, str(error))


def _wait_for_retry(live: Live, error: ModelError) -> None:
    operation = live.operation
    operation.retries += 1
    delay = delay_before(operation.retries, operation.policy, error.retry_after)
    until = live.services.ids.now() + delay
    live.conversation.touch()
    live.execution.retry = RetryWait(
        operation.retries, operation.policy.max_retries, str(error), until
    )
    live.start_timer(delay)


@handles(orders.RetryDue)
async def retry_due(live: Live, _report: orders.RetryDue) -> None:
    _end_wait(live)
    if live.execution.summarizing:
        summarizing.go_on(live)
    else:
        await flow.advance(live)


@handles(requests.CancelRetry)
async def cancel_retry(live: Live, request: requests.CancelRetry) -> Any:
    execution = live.state.execution
    if not (execution and execution.retry and request.execution_id in (None, execution.id)):
        return {"cancelled": False}
    cause = execution.retry.cause
    _end_wait(live)
    if execution.requested_summary:
        await summarizing.abandon(live, cause)
    else:
        await flow.fail(live, cause)
    return {"cancelled": True}


def _end_wait(live: Live) -> None:
    live.stop_timer()
    live.conversation.touch()
    live.execution.retry = None


def _withhold_media(live: Live) -> str:
    """An image that a model refused would fail every later request too, so it is left out."""
    state, withheld = live.state, dict(live.state.withheld)
    for model in live.services.models.route(state.setting.model, state.last_model):
        if untried := live.conversation.context.untried_media(model):
            withheld[model] = sorted({*withheld.get(model, ()), *untried})
    if withheld == state.withheld:
        return ""
    live.conversation.touch().withheld = withheld
    return " In case an image or scan is the cause, this model will not be sent it again."


@handles(orders.Broke)
async def broke(_live: Live, report: orders.Broke) -> None:
    raise report.error
