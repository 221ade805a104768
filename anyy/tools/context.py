"""What a running tool knows of its session, and may ask of it."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from msgspec.structs import replace

from anyy.conversation.entries import Entry, Setting, Value
from anyy.conversation.errors import Failed
from anyy.conversation.questions import Answer, Grant, Question
from anyy.conversation.state import CallState, Parent, Process, ToolChoice
from anyy.profile.profile import Profile
from anyy.store.store import Store
from anyy.tools.secrets import redact

T = TypeVar("T")

# Tools may hold a thread for minutes, which would starve the loop's own small pool.
tool_threads = ThreadPoolExecutor(max_workers=4_096, thread_name_prefix="tool")
_parser = ThreadPoolExecutor(max_workers=1, thread_name_prefix="parser")


class NeedsAnswer(BaseException):
    """Ends the run. Once the question is answered, the call starts again from its top."""

    def __init__(self, question: Question) -> None:
        super().__init__(question.title)
        self.question = question


class Denied(Failed):
    pass


class Scene(Value, frozen=True):
    """The session as it stood when the call started."""

    session_id: str
    execution_id: str
    cwd: str
    role: str
    setting: Setting
    tools: ToolChoice
    offered: tuple[str, ...]  # the names that the model was sent
    grants: tuple[Grant, ...]
    window: int
    account: str
    parent: Parent | None
    unattended: bool


class Note(Value, frozen=True):
    """Something to store with a call that is under way."""

    values: dict[str, Any] = {}
    process: Process | None = None
    child: str | None = None
    entry: Entry | None = None  # an `inner_call`, for the transcript


class Host(Protocol):
    async def note(self, call_id: str, note: Note) -> None:
        """Returns once the note is on disk."""

    def show_output(self, call_id: str, text: str) -> None: ...


@dataclass
class ToolContext:
    profile: Profile
    store: Store
    scene: Scene
    call_id: str
    call: CallState  # its answers and notes from earlier runs
    host: Host
    occasion: str = ""  # set for each inner call, so that one answer serves only one
    for_code: bool = False  # code takes the result, and would mistake a part for the whole
    stopping: threading.Event = field(default_factory=threading.Event, init=False)

    def answer_to(self, question: Question) -> Answer:
        question = replace(
            question,
            title=redact(question.title, self.profile),
            detail=redact(question.detail, self.profile),
            occasion=self.occasion + question.occasion,
            call_id=self.call_id,
        )
        if answer := self.call.answers.get(question.key):
            return answer
        raise NeedsAnswer(question)

    def require_approval(self, question: Question) -> None:
        """Call this before any effect: what comes before it happens again after the answer."""
        answer = self.answer_to(question)
        if not answer.approved:
            reason = f" Their reason: {answer.text}" if answer.text else ""
            raise Denied(f"The user denied this call.{reason}")

    async def note(self, note: Note) -> None:
        self.call.notes.update(note.values)
        if note.child:
            self.call.children = [*self.call.children, note.child]
        await self.host.note(self.call_id, note)

    def show(self, text: str) -> None:
        """Send clients live output."""
        self.host.show_output(self.call_id, text)

    async def in_thread(self, work: Callable[[], T]) -> T:
        """A thread cannot be cancelled, so a stop waits for it. Long work looks at `stopping`."""
        running = asyncio.get_running_loop().run_in_executor(tool_threads, work)
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            self.stopping.set()
            await asyncio.gather(running, return_exceptions=True)
            raise

    async def parse(self, work: Callable[[], T]) -> T:
        """For heavy work with no effects: one job runs at a time, and a stop leaves it behind."""
        return await asyncio.get_running_loop().run_in_executor(_parser, work)
