"""What a session keeps beside its entries and queues."""

from typing import Any, Literal

import msgspec

from anyy.conversation.entries import Setting, Value
from anyy.conversation.questions import Answer, Grant, Question
from anyy.conversation.queues import Modes

SessionKind = Literal["chat", "background"]
Status = Literal["idle", "running", "retrying", "summarizing", "needs_input"]
RunOutcome = Literal["completed", "failed", "aborted", "needs_input"]
Codemode = Literal["off", "on", "only"]


class Record(msgspec.Struct, omit_defaults=True):
    """Base of the state that only its session changes."""


class Process(Value, frozen=True):
    pid: int
    started: float  # tells the process from a later one with the same id


class CallState(Record):
    """A tool call that has no result yet."""

    started: bool = False
    answers: dict[str, Answer] = {}
    notes: dict[str, Any] = {}  # what the tool wants back when it runs again
    processes: list[Process] = []
    children: list[str] = []  # the sessions that it delegated to


class RetryWait(Value, frozen=True):
    attempt: int  # the coming retry, from 1
    max_retries: int
    cause: str
    until: float


class Ending(Value, frozen=True):
    outcome: Literal["aborted", "failed"]
    error: str | None = None


class Execution(Record):
    id: str
    run_id: str | None  # None for a requested summary, and while a question is open
    requested_summary: bool = False
    submissions: list[str] = []  # of the current run
    inputs: list[int] = []  # the user entries of the whole execution
    answer_id: int | None = None
    steered: bool = False  # steering was read that the model has not answered yet
    calls: dict[str, CallState] = {}
    question: Question | None = None
    retry: RetryWait | None = None
    summarizing: bool = False
    ending: Ending | None = None  # decided, and waiting for the work to settle
    model_calls: int = 0
    last_batch: str = ""
    repeats: int = 0
    interruptions: int = 0  # since the last progress
    restored: bool = False  # from a backup, and so never run again


class Run(Value, frozen=True):
    id: str
    execution_id: str
    outcome: RunOutcome
    answer_id: int | None = None
    error: str | None = None
    question: Question | None = None


class Goal(Value, frozen=True):
    text: str
    state: Literal["active", "paused"]


class ToolChoice(Value, frozen=True):
    names: tuple[str, ...] | None = None  # None follows the profile
    codemode: Codemode | None = None
    loaded: tuple[str, ...] = ()  # found by the model among too many to send


class Parent(Value, frozen=True):
    """Where a delegated session came from."""

    session_id: str
    account: str  # the execution that pays for it
    depth: int
    unattended: bool  # the chain began in the background


class SessionState(Record):
    id: str
    role: str
    cwd: str
    setting: Setting
    kind: SessionKind = "chat"
    title: str = ""
    created_at: float = 0
    active_at: float = 0

    head_id: int | None = None
    head_line: int | None = None  # None when the next entry starts a new line
    base_id: int | None = None  # the entry that it was forked at

    execution: Execution | None = None
    last_run: Run | None = None  # cleared when the head moves away from it
    modes: Modes = Modes()
    goal: Goal | None = None
    tools: ToolChoice = ToolChoice()
    grants: list[Grant] = []

    prompt_hash: str | None = None
    prompt_stale: bool = False
    time_told_at: float = 0
    withheld: dict[str, list[int]] = {}  # by model, the entries whose media it refused

    last_model: str | None = None
    context_tokens: int = 0
    context_window: int | None = None
    cost: float | None = 0  # None once any reply had no known price

    parent: Parent | None = None
    resident: bool = False
    unread: bool = False

    @property
    def status(self) -> Status:
        execution = self.execution
        if execution is None:
            return "idle"
        if execution.question:
            return "needs_input"
        if execution.retry:
            return "retrying"
        return "summarizing" if execution.summarizing else "running"

    @property
    def is_working(self) -> bool:
        return self.execution is not None and self.execution.question is None

    @property
    def was_cut_short(self) -> bool:
        return self.last_run is not None and self.last_run.outcome != "completed"

    @property
    def is_unattended(self) -> bool:
        return self.parent.unattended if self.parent else self.kind == "background"
