"""The turn loop: start, run tools, read steering, call the model, end, take a follow-up."""

from itertools import takewhile

from anyy.actors import orders
from anyy.actors.session import budgets
from anyy.actors.session.live import Live
from anyy.actors.session.operation import Operation
from anyy.conversation import briefing
from anyy.conversation.entries import ToolCall
from anyy.conversation.prompt import Sections, digests
from anyy.conversation.queues import Inputs, Queues
from anyy.conversation.state import CallState, RunOutcome
from anyy.conversation.tokens import UNKNOWN_WINDOW
from anyy.tools.context import Scene


async def start_next(live: Live) -> None:
    """In an idle session, start on whatever waits and is not held."""
    if live.queues.inputs and (inputs := await live.queue(Queues.take_prompt)):
        begin(live, inputs)
        await advance(live)


def begin(live: Live, inputs: Inputs) -> None:
    live.operation = Operation(live.services.profile.current_settings().retry)
    live.conversation.begin_execution()
    select(live, inputs)


async def advance(live: Live) -> None:
    """Take the execution's next step."""
    if open_calls := live.conversation.context.open_calls:
        start_calls(live, list(open_calls.values()))
    elif reason := budgets.reason_to_end(live):
        await fail(live, reason)
    else:
        await read_steering(live)
        call_model(live)


async def read_steering(live: Live) -> None:
    # One at a time means one for each reply, however often the call is retried.
    is_due = live.queues.modes.steering == "all" or not live.execution.steered
    if is_due and live.queues.of("steering"):
        select(live, await live.queue(Queues.take_steering))


def call_model(live: Live) -> None:
    live.conversation.nudge()
    context, may_compact = live.conversation.context, not live.operation.compacted
    live.order(orders.Respond(live.snapshot(), live.prompt(), context, may_compact))


def start_calls(live: Live, waiting: list[ToolCall]) -> None:
    """Record the next call as started, with its neighbours if they may run together."""
    toolbox, session_id = live.services.toolbox, live.state.id
    together = takewhile(lambda call: toolbox.runs_together(call.name, session_id), waiting)
    group = list(together) or waiting[:1]
    states = [live.execution.calls.setdefault(call.id, CallState()) for call in group]
    for state in states:
        state.started = True
    live.conversation.touch()
    live.order(orders.RunCalls(_scene(live), list(zip(group, states, strict=True))))


async def fail(live: Live, error: str) -> None:
    live.conversation.close_open_calls(f"Not run: {error}")
    await hold(live)
    await end(live, "failed", error)


async def end(live: Live, outcome: RunOutcome, error: str | None = None) -> None:
    """Ending and taking the next input are one commit, so no input is stranded between them."""
    live.conversation.end_execution(outcome, error)
    live.stop_timer()
    live.dismiss_turn()
    await start_next(live)


async def hold(live: Live) -> None:
    if live.queues.inputs:
        await live.queue(Queues.hold)


def select(live: Live, inputs: Inputs) -> None:
    live.conversation.select(inputs, _changed_sections(live))


def _changed_sections(live: Live) -> Sections:
    """The model knows its prompt's sections, unless a message has restated one since."""
    state, told = live.state, live.conversation.context.told
    prompt = None if state.prompt_stale else live.prompt()
    if not (prompt or told):
        return {}  # a new prompt is about to be made from them
    sections = live.services.profile.sections(state.cwd, on_error=lambda _error: None)
    return briefing.changes(digests(prompt.sections if prompt else sections) | told, sections)


def _scene(live: Live) -> Scene:
    state, prompt = live.state, live.prompt()
    return Scene(
        session_id=state.id,
        execution_id=live.execution.id,
        cwd=state.cwd,
        role=state.role,
        setting=state.setting,
        tools=state.tools,
        offered=tuple(tool.name for tool in prompt.tools) if prompt else (),
        grants=tuple(state.grants),
        window=state.context_window or UNKNOWN_WINDOW,
        account=live.conversation.account,
        parent=state.parent,
        unattended=state.is_unattended,
    )
