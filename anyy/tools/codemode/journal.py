"""The `inner_call` entries of one piece of code: one as each call begins, and one with its result.

When the code runs again after a question, the calls that had finished get their results from them.
"""

import asyncio
from itertools import takewhile

import msgspec
from msgspec.structs import replace

from anyy.conversation.entries import Entry, ToolCall, Value
from anyy.store import sessions, tree
from anyy.store.database import Db
from anyy.tools import output, secrets
from anyy.tools.context import Note, ToolContext
from anyy.tools.tool import Output


class Unshown(Value, frozen=True):
    """What a result has beyond the transcript's copy. It is kept as the entry's `replay`."""

    whole_text: str | None = None  # an object, if the entry's text is cut
    loaded: tuple[str, ...] = ()


class Journal:
    def __init__(self, context: ToolContext, earlier: list[Entry]) -> None:
        self.earlier_calls = {call.id: call for entry in earlier for call in entry.calls}
        self._earlier_results = {entry.call_id: entry for entry in earlier if entry.call_id}
        self._context = context

    @classmethod
    async def read(cls, context: ToolContext) -> "Journal":
        return cls(context, await context.store.read(_inner_entries, context.scene.session_id))

    async def begin(self, call: ToolCall) -> None:
        if call.id not in self.earlier_calls:
            await self._context.note(Note(entry=Entry("inner_call", calls=(call,))))

    async def finish(self, call: ToolCall, result: Output) -> Output:
        """The code gets the whole text. The transcript gets it cut, as from a direct call."""
        context, whole_text = self._context, None
        shown = await output.for_history(result, context)
        text = secrets.redact(result.text.encode(errors="replace").decode(), context.profile)
        if text != shown.text:
            whole_text = await context.in_thread(lambda: context.store.objects.put(text.encode()))
            shown = replace(shown, objects=(*shown.objects, whole_text))
        replay = Unshown(whole_text, result.loaded)
        await context.note(Note(entry=replace(shown.entry("inner_call", call), replay=replay)))
        return replace(shown, text=text)

    async def recall(self, call: ToolCall) -> Output | None:
        if not (entry := self._earlier_results.get(call.id)):
            return None
        text, unshown = entry.text, msgspec.convert(entry.replay, Unshown)
        if unshown.whole_text:
            objects = self._context.store.objects
            text = (await asyncio.to_thread(objects.get, unshown.whole_text)).decode()
        return Output(text, entry.is_error, attachments=entry.attachments, loaded=unshown.loaded)


def _inner_entries(db: Db, session_id: str) -> list[Entry]:
    """Those since the model last spoke."""
    newest_first = tree.ancestors(db, sessions.load(db, session_id).head_id)
    batch = takewhile(lambda entry: entry.kind != "assistant", newest_first)
    return [entry for entry in batch if entry.kind == "inner_call"]
