"""What a session tells its turn, and what its turn and its timer tell it."""

from typing import Any, NamedTuple

import msgspec
import pykka

from anyy.conversation.context import Context
from anyy.conversation.entries import Entry, ToolCall
from anyy.conversation.prompt import Prompt
from anyy.conversation.questions import Question
from anyy.conversation.replies import ModelError, Reply
from anyy.conversation.state import CallState, SessionState
from anyy.tools.context import Note, Scene
from anyy.tools.tool import Output


class Message(msgspec.Struct, frozen=True):
    pass


class Fit(NamedTuple):
    """How much room the model has, and how much of it the system prompt and tools take."""

    window: int
    prompt_tokens: int


class Order(Message, frozen=True):
    pass


class Measure(Order, frozen=True):
    """Find out how much room the model has, ahead of a summary."""

    state: SessionState  # a copy
    prompt: Prompt | None


class Respond(Order, frozen=True):
    state: SessionState
    prompt: Prompt | None
    context: Context
    may_compact: bool


class Summarize(Order, frozen=True):
    state: SessionState
    request: Entry


class RunCalls(Order, frozen=True):
    scene: Scene
    calls: list[tuple[ToolCall, CallState]]


class Halt(Order, frozen=True):
    """End the work in hand, the processes of these calls, and the work of these sessions."""

    calls: dict[str, CallState]
    children: list[str] = []
    is_final: bool = False  # the execution ends with it


class Dismiss(Order, frozen=True):
    pass


class Report(Message, frozen=True):
    pass


class Measured(Report, frozen=True):
    """The answer to Measure, and to a Respond whose request leaves the model too little room."""

    fit: Fit


class Replied(Report, frozen=True):
    reply: Reply
    fit: Fit
    prompt: Prompt


class Summarized(Report, frozen=True):
    reply: Reply


class ModelFailed(Report, frozen=True):
    error: ModelError
    fit: Fit | None = None


class Lost(Report, frozen=True):
    """A model call that was stopped or failed after it had begun, and still costs."""

    reply: Reply


class Noted(Report, frozen=True):
    call_id: str
    note: Note


class CallFinished(Report, frozen=True):
    call: ToolCall
    output: Output


class Asked(Report, frozen=True):
    question: Question


class Settled(Report, frozen=True):
    is_final: bool
    left_running: list[str]


class Broke(Report, frozen=True):
    error: Exception


class RetryDue(Report, frozen=True):
    pass


class From(NamedTuple):
    """A report with its sender, so that a session ignores the turns and timers it has let go."""

    sender: pykka.ActorRef[Any]
    report: Report
