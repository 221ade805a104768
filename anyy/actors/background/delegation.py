"""The `delegate` tool. A call may start again at any point, and then rejoins the same child."""

import asyncio
from typing import Annotated
from weakref import WeakValueDictionary

import orjson
from msgspec.structs import replace

from anyy.actors import requests
from anyy.actors.background.relays import Relays
from anyy.actors.engine import Engine
from anyy.conversation.arguments import describe
from anyy.conversation.entries import Setting
from anyy.conversation.errors import Failed, Invalid, NotFound, TooLarge
from anyy.conversation.state import Parent, SessionState
from anyy.store import delegations, sessions, tree
from anyy.tools.context import Note, Scene, ToolContext
from anyy.tools.tool import Tool, tool

PROGRESS_CHARACTERS = 120


class Progress:
    """Follows a helper's feed, and shows a line for each of its tool calls as live output."""

    def __init__(self, context: ToolContext) -> None:
        self._context = context

    def send(self, frame: bytes, /) -> None:
        for call in orjson.loads(frame)["params"].get("entry", {}).get("calls", ()):
            line = f"{call['name']} {describe(call['arguments']).title}"[:PROGRESS_CHARACTERS]
            self._context.show(" ".join(line.split()) + "\n")


def delegate_tool(engine: Engine, relays: Relays) -> Tool:
    slots: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()  # by parent

    @tool(asks_first=False, together=True, resumable=True)
    async def delegate(
        context: ToolContext,
        prompt: Annotated[str, "The whole task: the helper sees nothing of this conversation"],
    ) -> str:
        """Give a task to a helper with your tools, and get its answer. Calls run in parallel."""
        at_once = context.profile.settings.limits.children_at_once
        async with slots.setdefault(context.scene.session_id, asyncio.Semaphore(at_once)):
            feeds, progress = engine.services.feeds, Progress(context)
            child_id = context.call.notes.get(_child_note(context)) or engine.services.ids.session()
            feeds.subscribe(child_id, progress)
            try:
                submission_id = await _start(engine, context, child_id, prompt)
                return await _follow(engine, relays, context, child_id, submission_id)
            except NotFound:
                raise Failed("The helper's session was deleted before it was heard.") from None
            finally:
                feeds.unsubscribe(child_id, progress)

    return delegate


def _child_note(context: ToolContext) -> str:
    return f"child{context.occasion}"


async def _start(engine: Engine, context: ToolContext, child_id: str, prompt: str) -> str:
    """Returns the child's submission. The child is noted first, so that a stop can find it."""
    submission_note = f"submission{context.occasion}"
    notes, limits = context.call.notes, context.profile.settings.limits
    if submission_note not in notes:
        child, parent = _child_of(context.scene, child_id, engine.services.ids.now())
        if not prompt.strip():
            raise Invalid("The prompt is empty. Write the task.")
        if parent.depth > limits.delegation_depth:
            raise TooLarge(
                f"Helpers may be {limits.delegation_depth} deep (`limits.delegation_depth`). "
                "Do this yourself."
            )
        await context.note(Note({_child_note(context): child_id}, child=child_id))
        await context.store.write(delegations.admit, child_id, parent, limits.children)
        await engine.open(child)
        accepted = await engine.ask(requests.Submit(child_id, prompt, key="delegated"))
        await context.note(Note({submission_note: accepted["submission_id"]}))
    return str(notes[submission_note])


def _child_of(scene: Scene, child_id: str, now: float) -> tuple[SessionState, Parent]:
    """It has its parent's tools, folder and grants, and spends from its parent's budget."""
    depth = scene.parent.depth + 1 if scene.parent else 1
    parent = Parent(scene.session_id, scene.account, depth, scene.unattended)
    child = SessionState(
        child_id,
        scene.role,
        scene.cwd,
        Setting(scene.setting.model, scene.setting.effort),
        kind="background",
        created_at=now,
        active_at=now,
        tools=replace(scene.tools, loaded=()),
        grants=list(scene.grants),
        parent=parent,
    )
    return child, parent


async def _follow(
    engine: Engine, relays: Relays, context: ToolContext, child_id: str, submission_id: str
) -> str:
    """Each question ends a run of the child, and anyone may have answered it since."""
    store, results = context.store, engine.services.results
    result = await results.wait(submission_id)
    while result["outcome"] == "needs_input":
        child = store.peek(sessions.load, child_id)
        if child.execution and child.execution.question:
            await relays.pass_on(context, child, child.execution.question)
        elif child.execution and child.execution.submissions:
            result = await results.wait(child.execution.submissions[0])
        elif run := child.last_run:
            entry = run.answer_id and store.peek(tree.entry_of, child, str(run.answer_id))
            return _answer(run.outcome, entry.text if entry else None, run.error)
        else:
            break
    return _answer(result["outcome"], result["answer"], result["error"])


def _answer(outcome: str, text: str | None, error: str | None) -> str:
    if outcome == "completed":
        return text or "The helper finished without an answer."
    cause = f"The helper failed: {error}" if outcome == "failed" else "The user stopped the helper."
    raise Failed(f"{cause}\nIts last words: {text}" if text else cause)
