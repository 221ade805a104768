"""Running the model's code in a Monty process, the same way each time.

A call starts again from its top after a question, so the code must retrace its steps. Its clock
stands still, its random numbers have a seed, and results reach it one by one in the order asked.
"""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple, Protocol

import pydantic_monty as monty

from anyy.conversation.errors import Failed
from anyy.conversation.limits import MB
from anyy.tools.codemode import limits
from anyy.tools.codemode.sizes import size_of
from anyy.tools.tool import Output

SUSPENSIONS_PER_CALL = 10


class Request(NamedTuple):
    function: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Host(Protocol):
    @property
    def functions(self) -> Collection[str]: ...

    @property
    def is_retracing(self) -> bool: ...

    async def answer(self, requests: list[Request]) -> list[Output]: ...


class Sandbox:
    def __init__(self, host: Host, started_at: float) -> None:
        self._host = host
        self._started_at = started_at
        self._prints = monty.CollectString(limits.PRINTED_BYTES)
        self._last_value = ""
        self._slept_s = 0.0
        self._asked: dict[int, Request] = {}
        self._asked_size = 0
        self._sleeps: dict[int, float] = {}
        self._answered: dict[int, monty.ExternalSettledResult] = {}

    @property
    def printed(self) -> str:
        return (self._prints.output + self._last_value).rstrip("\n")

    async def run(self, code: str, store: dict[str, Any]) -> Any:
        """Returns the store as the code left it. Raises `Failed` with a traceback."""
        try:
            async with monty.AsyncMonty() as pool, self._checkout(pool) as session:
                step = await session.feed_start(
                    code,
                    inputs={"store": store},
                    # Only so that the names resolve: `_advance` answers the calls.
                    external_lookup=dict.fromkeys(self._host.functions, lambda: None),
                    print_callback=self._prints,
                )
                while not isinstance(step, monty.MontyComplete):
                    step = await self._advance(step)
                if self._asked:
                    names = ", ".join(sorted({each.function for each in self._asked.values()}))
                    raise Failed(f"Not run, for lack of `await`: {names}.")
                if step.output is not None:
                    self._last_value = await asyncio.to_thread(_as_text, step.output)
                return await session.feed_run("store")
        except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
            raise Failed(error.display()) from None
        except monty.MontyError as error:
            raise Failed(f"The sandbox failed: {error}") from None

    def _checkout(self, pool: monty.AsyncMonty) -> monty.AsyncMontySession:
        return pool.checkout(
            limits={
                "max_feed_duration_secs": limits.COMPUTING_S,
                "max_memory": limits.MEMORY_BYTES,
                "max_suspensions": limits.CALLS * SUSPENSIONS_PER_CALL,
            },
            os_policy={
                "datetime": datetime.fromtimestamp(self._started_at).astimezone(),
                "random_start": {"seed": self._started_at},
                "sleep": "call_host",
            },
        )

    async def _advance(self, step: monty.AsyncSnapshot) -> monty.AsyncSnapshot:
        if isinstance(step, monty.AsyncFutureSnapshot):
            if not self._answered:
                await self._settle()
            first = min(self._answered)
            return await step.resume({first: self._answered.pop(first)})
        if isinstance(step, monty.AsyncFunctionSnapshot):
            name = step.function_name
            if not step.is_os_function and name in self._host.functions:
                await self._ask(step.call_id, Request(name, step.args, step.kwargs))
                return await step.resume({"future": ...})
            if name == "asyncio.sleep":
                self._sleeps[step.call_id] = step.args[0]
                return await step.resume({"future": ...})
            if name == "time.sleep":
                await self._sleep(step.args[0])
                return await step.resume({"return_value": None})
        assert not isinstance(step, monty.MontyComplete)
        return await step.resume_auto()  # refuses files, the environment and unknown names

    async def _ask(self, call_id: int, request: Request) -> None:
        self._asked_size += await asyncio.to_thread(size_of, request, limits.ARGUMENT_BYTES)
        if self._asked_size > limits.ARGUMENT_BYTES:
            raise Failed(
                f"The calls that are awaited together may have {limits.ARGUMENT_BYTES // MB} MB "
                "of arguments. Send less at once."
            )
        self._asked[call_id] = request

    async def _settle(self) -> None:
        """The code can go no further, so do all that it has asked for."""
        asked, sleeps, self._asked, self._sleeps = self._asked, self._sleeps, {}, {}
        self._asked_size = 0
        outputs = await self._host.answer(list(asked.values()))
        for call_id, output in zip(asked, outputs, strict=True):
            if output.is_error:
                self._answered[call_id] = {"exception": RuntimeError(output.text)}
            else:
                self._answered[call_id] = {"return_value": output.text}
        if sleeps:
            await self._sleep(max(sleeps.values()))
            self._answered |= {call_id: {"return_value": None} for call_id in sleeps}

    async def _sleep(self, seconds: float) -> None:
        self._slept_s += seconds
        if self._slept_s > limits.SLEEPING_S:
            raise Failed(f"The code may sleep for {limits.SLEEPING_S} s in all.")
        if not self._host.is_retracing:
            await asyncio.sleep(seconds)


def _as_text(last_value: Any) -> str:
    with suppress(RecursionError, ValueError):  # too deep, or a number with too many digits
        if size_of(last_value, limits.PRINTED_BYTES) <= limits.PRINTED_BYTES:
            return str(last_value)
    raise Failed(
        f"The last value is too large to show ({limits.PRINTED_BYTES // MB} MB). Print a part."
    )
