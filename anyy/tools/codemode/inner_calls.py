"""The tool calls that code makes: approved and recorded like direct ones, and made only once."""

import asyncio
import dataclasses
import re
import sys
from collections import deque
from collections.abc import Iterable
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import orjson
from msgspec.structs import replace

from anyy.conversation.entries import Attachment, ToolCall
from anyy.conversation.errors import Failed
from anyy.conversation.limits import ATTACHMENTS_PER_INPUT, MB
from anyy.conversation.prompt import ToolSpec
from anyy.tools import together
from anyy.tools.codemode import limits
from anyy.tools.codemode.journal import Journal
from anyy.tools.context import NeedsAnswer, ToolContext
from anyy.tools.tool import Output

if TYPE_CHECKING:
    from anyy.tools.codemode.sandbox import Request
    from anyy.tools.toolbox import Toolbox


def function_name(tool_name: str) -> str:
    return re.sub(r"-|^(?=\d)", "_", tool_name)


class InnerCalls:
    def __init__(
        self, toolbox: "Toolbox", context: ToolContext, specs: Iterable[ToolSpec], journal: Journal
    ) -> None:
        self.functions = {function_name(spec.name): spec for spec in specs}
        self.images: deque[Attachment] = deque(maxlen=ATTACHMENTS_PER_INPUT)  # the latest
        self.loaded: list[str] = []
        self._toolbox = toolbox
        self._journal = journal
        scene = replace(context.scene, offered=tuple(spec.name for spec in self.functions.values()))
        self._context = dataclasses.replace(context, scene=scene, for_code=True)
        self._count = 0
        self._room = 0  # for the results that wait here for the rest of their batch

    @property
    def is_retracing(self) -> bool:
        return self._id_of(self._count + 1) in self._journal.earlier_calls

    async def answer(self, requests: "list[Request]") -> list[Output]:
        if self._count + len(requests) > limits.CALLS:
            raise Failed(f"The code may make {limits.CALLS:,} tool calls. Do the rest in another.")
        calls = [(n, self._call_for(n, each)) for n, each in enumerate(requests, self._count + 1)]
        self._count += len(calls)
        results: list[Output] = []
        self._room = limits.MEMORY_BYTES
        for may_overlap, group in groupby(calls, key=lambda pair: self._may_overlap(pair[1])):
            if may_overlap:
                results += await self._run_together(list(group))
            else:
                results += [await self._run(number, call) for number, call in group]
        for result in results:
            self.images += result.attachments
            self.loaded += (name for name in result.loaded if name not in self.loaded)
        return results

    def _id_of(self, number: int) -> str:
        return f"{self._context.call_id}.{number}"

    def _call_for(self, number: int, request: "Request") -> ToolCall:
        spec = self.functions[request.function]
        names = list(spec.parameters.get("properties", ()))[: len(request.args)]
        if len(names) < len(request.args) or request.kwargs.keys() & names:
            raise Failed(f"Give the arguments of {request.function} by name.")
        try:
            arguments = orjson.dumps(dict(zip(names, request.args, strict=True)) | request.kwargs)
        except orjson.JSONEncodeError as error:
            raise Failed(f"The arguments of {request.function} must be JSON: {error}.") from None
        return ToolCall(self._id_of(number), spec.name, arguments.decode())

    def _may_overlap(self, call: ToolCall) -> bool:
        return self._toolbox.runs_together(call.name, self._context.scene.session_id)

    async def _run_together(self, calls: list[tuple[int, ToolCall]]) -> list[Output]:
        results: dict[int, Output] = {}
        slots, has_asked = asyncio.Semaphore(limits.CALLS_AT_ONCE), False

        async def run(number: int, call: ToolCall) -> None:
            nonlocal has_asked
            async with slots:
                try:
                    if not has_asked:  # a question waits only for the calls under way
                        results[number] = await self._run(number, call)
                except NeedsAnswer:
                    has_asked = True
                    raise

        jobs = [
            together.Job(partial(run, number, call), self._toolbox.is_resumable(call.name))
            for number, call in calls
        ]
        await together.run(jobs)
        return [results[number] for number, _ in calls]

    async def _run(self, number: int, call: ToolCall) -> Output:
        if self._journal.earlier_calls.get(call.id, call) != call:
            raise Failed(
                "The code took another path after the user's answer, so it was ended. "
                f"Its first {number - 1} tool calls have run."
            )
        if (result := await self._journal.recall(call)) is None:
            await self._journal.begin(call)
            context = dataclasses.replace(self._context, occasion=f"{number}.")
            result = await self._journal.finish(call, await self._toolbox.attempt(call, context))
        self._room -= sys.getsizeof(result.text)
        if self._room < 0:
            raise Failed(
                f"These results outgrow the code's {limits.MEMORY_BYTES // MB} MB. "
                "Await fewer calls together."
            )
        return result
