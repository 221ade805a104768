"""The tool calls that code makes: approved and recorded like direct ones, and made only once.

Each finished call is noted in a journal. When the code runs again after a question, the calls in
the journal get their results from it.
"""

import asyncio
import dataclasses
import re
from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING

import msgspec
import orjson
from msgspec.structs import replace

from anyy.conversation.entries import Entry, ToolCall, Value
from anyy.conversation.errors import Failed
from anyy.conversation.prompt import ToolSpec, digest
from anyy.tools import output, secrets
from anyy.tools.codemode import limits
from anyy.tools.context import NeedsAnswer, Note, ToolContext
from anyy.tools.tool import Output

if TYPE_CHECKING:
    from anyy.tools.codemode.sandbox import Request
    from anyy.tools.toolbox import Toolbox

INLINE_BYTES = 200  # the journal is written again with every note, so longer results are objects
AT_ONCE = 8


def function_name(tool_name: str) -> str:
    return re.sub(r"-|^(?=\d)", "_", tool_name)


class Step(Value, frozen=True):
    """One call in the journal."""

    fingerprint: str
    result: str = ""  # an `Output` as JSON
    result_object: str = ""


class InnerCalls:
    def __init__(self, toolbox: "Toolbox", context: ToolContext, specs: Iterable[ToolSpec]) -> None:
        self.functions = {function_name(spec.name): spec for spec in specs}
        self.extras = Output("")  # the images and loaded tools of the calls so far
        self._toolbox = toolbox
        self._context = context
        self._scene = replace(
            context.scene, offered=tuple(spec.name for spec in self.functions.values())
        )
        self._count = 0
        self._slots = asyncio.Semaphore(AT_ONCE)

    @property
    def is_retracing(self) -> bool:
        return self._step(self._count + 1) is not None

    async def answer(self, requests: "list[Request]") -> list[Output]:
        if self._count + len(requests) > limits.CALLS:
            raise Failed(f"The code may make {limits.CALLS:,} tool calls. Do the rest in another.")
        calls = [(n, self._call_for(n, each)) for n, each in enumerate(requests, self._count + 1)]
        self._count += len(calls)
        results: list[Output] = []
        for together, group in groupby(calls, key=lambda pair: self._may_overlap(pair[1])):
            if together:
                results += await self._run_together(list(group))
            else:
                results += [await self._run(number, call) for number, call in group]
        for result in results:
            self.extras = replace(
                self.extras,
                attachments=self.extras.attachments + result.attachments,
                loaded=tuple(dict.fromkeys(self.extras.loaded + result.loaded)),
            )
        return results

    def _call_for(self, number: int, request: "Request") -> ToolCall:
        spec = self.functions[request.function]
        names = list(spec.parameters.get("properties", ()))[: len(request.args)]
        if len(names) < len(request.args) or request.kwargs.keys() & names:
            raise Failed(f"Give the arguments of {request.function} by name.")
        try:
            arguments = orjson.dumps(dict(zip(names, request.args, strict=True)) | request.kwargs)
        except orjson.JSONEncodeError as error:
            raise Failed(f"The arguments of {request.function} must be JSON: {error}.") from None
        return ToolCall(f"{self._context.call_id}.{number}", spec.name, arguments.decode())

    def _may_overlap(self, call: ToolCall) -> bool:
        tool = self._toolbox.find(call.name, self._scene.session_id)
        return bool(tool and tool.together)

    def _is_resumable(self, call: ToolCall) -> bool:
        tool = self._toolbox.find(call.name)
        return bool(tool and tool.resumable)

    async def _run_together(self, calls: list[tuple[int, ToolCall]]) -> list[Output]:
        """A question waits for the calls under way, except those that can be taken up again."""
        questions: dict[int, NeedsAnswer] = {}

        async def run(number: int, call: ToolCall) -> Output:
            async with self._slots:
                try:
                    return Output("") if questions else await self._run(number, call)
                except NeedsAnswer as need:
                    questions[number] = need
                    for task, (_, other) in zip(tasks, calls, strict=True):
                        if other is not call and self._is_resumable(other):
                            task.cancel()
                    return Output("")

        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(run(*pair)) for pair in calls]
        except* Failed as failures:
            raise failures.exceptions[0] from None
        if questions:
            raise questions[min(questions)]
        return [task.result() for task in tasks]

    async def _run(self, number: int, call: ToolCall) -> Output:
        fingerprint, step = digest(call.name + call.arguments), self._step(number)
        if step is None:
            await self._note(number, Step(fingerprint), Entry("inner_call", calls=(call,)))
        elif step.fingerprint != fingerprint:
            raise Failed(
                "The code took another path after the user's answer, so it was ended. "
                f"Its first {number - 1} tool calls have run."
            )
        elif step.result or step.result_object:
            return await self._recall(step)
        context = dataclasses.replace(self._context, scene=self._scene, occasion=f"{number}.")
        result = await self._toolbox.attempt(call, dataclasses.replace(context, for_code=True))
        return await self._record(number, call, fingerprint, result, context)

    async def _record(
        self, number: int, call: ToolCall, fingerprint: str, result: Output, context: ToolContext
    ) -> Output:
        """The code gets the whole text. The transcript gets it cut, as from a direct call."""
        shown = await output.for_history(result, context)
        text = secrets.redact(result.text.encode(errors="replace").decode(), context.profile)
        result = replace(shown, text=text, diff=None, objects=())
        encoded, objects = msgspec.json.encode(result), shown.objects
        if len(encoded) <= INLINE_BYTES:
            step = Step(fingerprint, encoded.decode())
        else:
            stored = await context.in_thread(lambda: context.store.objects.put(encoded))
            step, objects = Step(fingerprint, result_object=stored), (*objects, stored)
        await self._note(number, step, replace(shown, objects=objects).entry("inner_call", call))
        return result

    async def _recall(self, step: Step) -> Output:
        encoded = step.result.encode()
        if step.result_object:
            encoded = await asyncio.to_thread(self._context.store.objects.get, step.result_object)
        return msgspec.json.decode(encoded, type=Output)

    def _step(self, number: int) -> Step | None:
        return msgspec.convert(self._context.call.notes.get(f"step {number}"), Step | None)

    async def _note(self, number: int, step: Step, entry: Entry) -> None:
        await self._context.note(Note({f"step {number}": msgspec.to_builtins(step)}, entry=entry))
