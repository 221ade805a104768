"""The shapes that clients see. This module is light enough for the command line to import."""

from typing import Literal, NotRequired, TypedDict


class Attachment(TypedDict):
    """Sent with `data` in base64 or with `hash`; returned with `hash` and `size`."""

    name: str
    media_type: str
    data: NotRequired[str]
    hash: NotRequired[str]
    size: NotRequired[int]


class Input(TypedDict):
    """A waiting input. A held one waits for a later prompt or for `session.continue`."""

    submission_id: str
    text: str
    attachments: list[Attachment]
    revision: int
    held: bool


class Queues(TypedDict):
    """The waiting inputs, oldest first."""

    steering: list[Input]
    follow_up: list[Input]


class Question(TypedDict):
    """`text` is `title` and `detail` together. `grant` says what a lasting approval covers."""

    question_id: str
    kind: Literal["clarification", "approval"]
    text: str
    title: str
    detail: str
    format: Literal["text", "command", "diff"]
    grant: str | None


class Retry(TypedDict):
    """A wait before retry number `attempt`, which ends at Unix time `until`."""

    attempt: int
    max_retries: int
    cause: str
    until: float
    remaining_s: float


class Session(TypedDict):
    """`cost` is in US dollars, or null if a price is unknown. `error` is the last run's."""

    session_id: str
    kind: Literal["chat", "background"]
    title: str
    role: str
    model: str
    effort: str | None
    cwd: str
    head_id: str | None
    status: Literal["idle", "running", "retrying", "summarizing", "needs_input"]
    execution_id: str | None
    question: Question | None
    queue: Queues
    retry: Retry | None
    running_calls: list[str]
    can_continue: bool
    error: str | None
    tools: list[str] | None
    codemode: str | None
    context_tokens: int
    context_window: int | None
    cost: float | None
    unread: bool
    parent_id: str | None
    created_at: float
    active_at: float
    notices: list[str]


class ToolCall(TypedDict):
    """`arguments` is the text that the model wrote, normally a JSON object."""

    call_id: str
    name: str
    arguments: str


class Usage(TypedDict):
    """Tokens of one reply. `input` includes `cached`."""

    input: int
    output: int
    cached: int
    cost: float | None


class Entry(TypedDict):
    """A `nudge` asks the model to go on, `model` notes a change, `inner_call` is Codemode's."""

    entry_id: str
    parent_id: str | None
    kind: Literal["user", "assistant", "tool_result", "summary", "nudge", "model", "inner_call"]
    text: str
    label: str | None
    created_at: int
    attachments: NotRequired[list[Attachment]]
    submission_id: NotRequired[str]
    thinking: NotRequired[str]
    calls: NotRequired[list[ToolCall]]
    model: NotRequired[str]
    usage: NotRequired[Usage]
    ending: NotRequired[Literal["aborted", "cut"]]
    call_id: NotRequired[str]
    tool: NotRequired[str]
    is_error: NotRequired[bool]
    diff: NotRequired[str]


class Result(TypedDict):
    """What became of a submission. `timeout` and `held` come from `anyy chat` alone."""

    session_id: str
    submission_id: str
    execution_id: str | None
    run_id: str | None
    outcome: Literal["completed", "failed", "aborted", "needs_input", "removed", "timeout", "held"]
    answer: str | None
    error: str | None
    question: NotRequired[Question]


class Snapshot(TypedDict):
    """Where a subscription starts. `partial` is the text streamed so far."""

    session: Session
    entries: list[Entry]
    next_cursor: str | None
    partial: str
    partial_thinking: str
