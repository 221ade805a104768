"""The `codemode` tool, and the key-value store that it keeps with the branch."""

import asyncio
import importlib
import time
from typing import TYPE_CHECKING, Any

import orjson
from msgspec.structs import replace

from anyy.conversation.errors import Failed
from anyy.conversation.limits import MB
from anyy.conversation.prompt import ToolSpec
from anyy.conversation.state import Codemode
from anyy.tools.codemode import limits
from anyy.tools.codemode.inner_calls import InnerCalls, function_name
from anyy.tools.codemode.journal import Journal
from anyy.tools.codemode.sizes import size_of
from anyy.tools.context import Note, ToolContext
from anyy.tools.tool import Output, Tool, tool

if TYPE_CHECKING:
    from anyy.tools.toolbox import Toolbox

NAME = "codemode"


def specs_to_send(mode: Codemode, specs: list[ToolSpec], own: ToolSpec) -> list[ToolSpec]:
    if mode == "on":
        return [*specs, own]
    functions = [
        f"{function_name(spec.name)}: {spec.description}\n{orjson.dumps(spec.parameters).decode()}"
        for spec in specs
    ]
    description = "\n\n".join([own.description, "The tools, with their arguments:", *functions])
    return [replace(own, description=description)]


def runner(toolbox: "Toolbox") -> Tool:
    @tool(asks_first=False)
    async def codemode(context: ToolContext, code: str) -> Output:
        """Run Python in a sandbox, and get back what it prints. Use it to chain tool calls, or to
        filter long results. Each tool is an async function (write `_` for `-` in its name) that
        returns text or raises RuntimeError: `text = await read(path="a.txt")`; `asyncio.gather`
        runs several. Results are not cut. Variables do not outlast the call, except the dict
        `store`, which holds JSON values. It is a subset of Python with json, re, math, datetime,
        random and asyncio, and has no files or network but through the tools."""
        if "started_at" not in context.call.notes:
            await context.note(Note({"started_at": time.time()}))
        module = await asyncio.to_thread(importlib.import_module, "anyy.tools.codemode.sandbox")
        specs = await toolbox.callable_from_code(context.scene)
        calls = InnerCalls(toolbox, context, specs, await Journal.read(context))
        sandbox = module.Sandbox(calls, context.call.notes["started_at"])
        try:
            store = await _save(await sandbox.run(code, await _load(context)), context)
            failure = ""
        except Failed as error:
            store, failure = None, str(error)
        return Output(
            "\n".join(filter(None, [sandbox.printed, failure])) or "(It printed nothing.)",
            is_error=bool(failure),
            attachments=tuple(calls.images),
            objects=(store,) if store else (),
            store=store,
            loaded=tuple(calls.loaded),
        )

    return codemode


async def _load(context: ToolContext) -> Any:
    name = context.scene.setting.store
    return orjson.loads(await asyncio.to_thread(context.store.objects.get, name)) if name else {}


async def _save(store: Any, context: ToolContext) -> str | None:
    """The object that holds the store, if there is anything to keep."""
    if not isinstance(store, dict):
        raise Failed("`store` was not saved: it must stay a dict.")
    if not (store or context.scene.setting.store):
        return None
    return await context.in_thread(lambda: context.store.objects.put(_encoded(store)))


def _encoded(store: dict[str, Any]) -> bytes:
    limit = limits.STORE_BYTES
    try:
        if size_of(store, limit) <= limit and len(encoded := orjson.dumps(store)) <= limit:
            return encoded
    except orjson.JSONEncodeError as error:
        raise Failed(f"`store` was not saved: it holds only JSON values ({error}).") from None
    raise Failed(f"`store` was not saved: it holds up to {limit // MB} MB.")
