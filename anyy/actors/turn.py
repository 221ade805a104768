"""The Turn actor: the model and tool I/O of one execution. It decides nothing."""

import asyncio
import sys
from collections.abc import Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

import pykka
from msgspec.structs import replace

from anyy.actors import orders, requests
from anyy.actors.runtime import LoopActor, ask, spawn
from anyy.actors.services import Services
from anyy.actors.stream import Stream
from anyy.conversation import briefing, summaries
from anyy.conversation.context import Context
from anyy.conversation.entries import ToolCall
from anyy.conversation.errors import AnyyError, NotFound
from anyy.conversation.prompt import Prompt, shared
from anyy.conversation.replies import ModelError, Reply
from anyy.conversation.state import CallState, SessionState
from anyy.conversation.tokens import too_long
from anyy.models.request import Request, Unheard
from anyy.profile import roles
from anyy.tools import processes, together
from anyy.tools.context import NeedsAnswer, Note, Scene, ToolContext

SYSTEM_NAME = "macOS" if sys.platform == "darwin" else "Linux"


class Turn(LoopActor):
    def __init__(self, services: Services, session: pykka.ActorRef[Any], stream: Stream) -> None:
        super().__init__()
        self._services = services
        self._session = session
        self._stream = stream
        self._work: asyncio.Task[None] | None = None

    def on_receive(self, message: orders.Order) -> Coroutine[Any, Any, None] | None:
        match message:
            case orders.Respond() | orders.Measure():
                self._begin(self._respond(message))
            case orders.Summarize():
                self._begin(self._summarize(message))
            case orders.RunCalls():
                self._begin(self._run_calls(message))
            case orders.Halt():
                return self._reporting(self._halt(message))
            case orders.Dismiss():
                self.stop_now()
        return None

    def _begin(self, work: Coroutine[Any, Any, orders.Report | None]) -> None:
        self._work = spawn(self._reporting(work))
        self._work.add_done_callback(lambda _task: work.close())  # if cancelled before it began

    async def _reporting(self, work: Coroutine[Any, Any, orders.Report | None]) -> None:
        try:
            report = await work
        except Exception as error:
            report = orders.Broke(error)
        if report is not None:
            self._report(report)

    def _report(self, report: orders.Report) -> None:
        if self._session.is_alive():
            self._session.tell(orders.From(self.actor_ref, report))

    # Model calls

    async def _respond(self, order: orders.Respond | orders.Measure) -> orders.Report:
        state, models, fit = order.state, self._services.models, None
        try:
            route = self._route(state)
            window, calls_tools = await models.abilities(route, self._stream)
            prompt = await self._prompt(state, order.prompt)
            fit = orders.Fit(window, prompt.tokens(with_tools=calls_tools))
            if isinstance(order, orders.Measure):
                return orders.Measured(fit)
            tokens = order.context.tokens(fit.prompt_tokens)
            if order.may_compact and summaries.is_crowded(tokens, window, fit.prompt_tokens):
                return orders.Measured(fit)
            if tokens > window:
                raise ModelError("setup", _why_too_long(order.context, tokens, route[0], fit))
            request = Request(
                state.id, prompt, order.context, state.setting.effort, state.withheld, self._lose
            )
            await self._stream.opened.wait()
            reply = await models.complete(route, request, self._stream)
            return orders.Replied(reply.counted(tokens), fit, prompt)
        except ModelError as error:
            return orders.ModelFailed(error, fit)

    async def _summarize(self, order: orders.Summarize) -> orders.Report:
        context = Context([order.request])
        request = Request(order.state.id, summaries.SUMMARY_PROMPT, context, on_lost=self._lose)
        try:
            route = self._route(order.state)
            reply = await self._services.models.complete(route, request, Unheard())
            return orders.Summarized(reply.counted(order.request.tokens))
        except ModelError as error:
            return orders.ModelFailed(error)

    def _lose(self, reply: Reply) -> None:
        self._report(orders.Lost(reply))

    def _route(self, state: SessionState) -> tuple[str, ...]:
        self._services.profile.current_settings()
        return self._services.models.route(state.setting.model, state.last_model)

    async def _prompt(self, state: SessionState, stored: Prompt | None) -> Prompt:
        if stored and not state.prompt_stale:
            return stored
        profile = self._services.profile
        try:
            soul = roles.soul(profile.paths, state.role)
        except AnyyError as error:
            if stored is None:
                raise ModelError("setup", str(error)) from None
            soul = stored.soul  # the role's file is gone, but the session keeps its role
        sections = profile.sections(state.cwd, on_error=self._stream.progress)
        tools = await self._services.toolbox.offer(state.tools, state.id)
        guide = briefing.tool_guide(state, SYSTEM_NAME, str(profile.paths.skills)) if tools else ""
        return shared(Prompt(soul, sections, tools, guide))

    # Tool calls

    async def _run_calls(self, order: orders.RunCalls) -> orders.Report | None:
        toolbox = self._services.toolbox
        jobs = [
            together.Job(
                partial(self._run_call, order.scene, call, state), toolbox.is_resumable(call.name)
            )
            for call, state in order.calls
        ]
        try:
            await together.run(jobs)
        except NeedsAnswer as need:
            return orders.Asked(need.question)
        return None

    async def _run_call(self, scene: Scene, call: ToolCall, state: CallState) -> None:
        services = self._services
        services.profile.current_settings()
        state = replace(state, notes=dict(state.notes))
        context = ToolContext(services.profile, services.store, scene, call.id, state, self)
        output = await services.toolbox.run(call, context)
        if output.is_error:  # a call that failed to rejoin its helper must not leave it running
            await asyncio.gather(*map(self._stop_child, state.children))
        self._report(orders.CallFinished(call, output))

    async def note(self, call_id: str, note: Note) -> None:
        with suppress(pykka.ActorDeadError):
            if await ask(self._session, orders.From(self.actor_ref, orders.Noted(call_id, note))):
                return
        raise asyncio.CancelledError  # the session has let this turn go, or is stopping it

    def show_output(self, call_id: str, text: str) -> None:
        self._stream.tool_output(call_id, text)

    # Stopping

    async def _halt(self, order: orders.Halt) -> orders.Settled:
        if self._work:
            self._work.cancel()
            await asyncio.wait([self._work])
        left = await processes.end_leftovers(order.calls)
        await asyncio.gather(*map(self._stop_child, order.children))
        return orders.Settled(order.is_final, left)

    async def _stop_child(self, session_id: str) -> None:
        with suppress(NotFound):
            await ask(self._services.directory, requests.Abort(session_id))


def _why_too_long(context: Context, tokens: int, model: str, fit: orders.Fit) -> str:
    newest = context.entries[-1]
    if newest.kind == "user" and newest.tokens + fit.prompt_tokens > fit.window:
        what = f"Beside {fit.prompt_tokens:,} tokens of instructions and tools, this input"
        return too_long(what, newest.tokens, model, fit.window)
    return too_long("The request", tokens, model, fit.window)
