"""Tool calls under way: their notes, their results, and the questions that they ask."""

import asyncio
from typing import Any

from msgspec.structs import replace

from anyy.actors import orders, requests
from anyy.actors.session import flow
from anyy.actors.session.actor import handles
from anyy.actors.session.live import Live
from anyy.conversation.errors import Conflict, Failed, Invalid
from anyy.conversation.questions import Answer, Grant, Question


@handles(orders.Noted)
async def noted(live: Live, report: orders.Noted) -> bool:
    call, note = live.execution.calls.get(report.call_id), report.note
    if call is None:
        return False
    live.conversation.touch()
    call.notes = call.notes | note.values
    if note.process:
        call.processes = [*call.processes, note.process]
    if note.child and note.child not in call.children:
        call.children = [*call.children, note.child]
    if note.entry:
        live.conversation.append(note.entry)
    return not live.execution.ending


@handles(orders.CallFinished)
async def call_finished(live: Live, report: orders.CallFinished) -> None:
    call, output, state, execution = report.call, report.output, live.state, live.execution
    del execution.calls[call.id]
    live.take_output(call.id)
    execution.interruptions = 0
    if output.store:
        state.setting = replace(state.setting, store=output.store)
    if new := [name for name in output.loaded if name not in state.tools.loaded]:
        state.tools = replace(state.tools, loaded=(*state.tools.loaded, *new))
        state.prompt_stale = True
    state.context_tokens += live.conversation.append(output.entry("tool_result", call)).tokens
    if not (execution.ending or any(other.started for other in execution.calls.values())):
        await flow.advance(live)


@handles(orders.Asked)
async def asked(live: Live, report: orders.Asked) -> None:
    for call in live.execution.calls.values():
        call.started = False
    live.conversation.touch()
    if not live.execution.ending:
        live.conversation.ask(report.question)
        live.dismiss_turn()


@handles(requests.AnswerQuestion)
async def answer(live: Live, request: requests.AnswerQuestion) -> Any:
    question = live.state.execution and live.state.execution.question
    if not question or question.id != request.question_id:
        raise Conflict("That question is closed: it was answered or withdrawn.")
    given = _answer_in(request, question)
    if given.approved and question.grant and given.scope != "once":
        await _grant(live, question.grant, always=given.scope == "always")
    call = live.execution.calls[question.call_id]
    call.answers = call.answers | {question.key: given}
    submission_id = live.conversation.resume_after_answer()
    await flow.advance(live)
    return {"submission_id": submission_id}


def _answer_in(request: requests.AnswerQuestion, question: Question) -> Answer:
    if question.kind == "approval":
        if request.approve is None:
            raise Invalid("This question is an approval, and text is not one. Approve or deny it.")
        return Answer(request.reason or request.text or "", request.approve, request.scope)
    if request.approve is not None or not (request.text or "").strip():
        raise Invalid("This question is a clarification. Answer it with text.")
    return Answer(request.text or "")


async def _grant(live: Live, grant: Grant, *, always: bool) -> None:
    if always:
        from anyy.profile import editing  # tomlkit is slow to import

        paths = live.services.profile.paths
        try:
            await asyncio.to_thread(editing.save_grant, paths, grant)
        except OSError as error:
            raise Failed(f"Cannot save {paths.config}: {error.strerror}.") from error
    elif grant not in live.state.grants:
        live.conversation.touch().grants = [*live.state.grants, grant]
