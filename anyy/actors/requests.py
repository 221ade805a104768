"""What can be asked of a session. Most of these are also the parameters of an RPC method."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from anyy.conversation import limits
from anyy.conversation.entries import Attachment, Effort
from anyy.conversation.questions import Scope
from anyy.conversation.queues import Mode, QueueName
from anyy.conversation.state import Codemode, SessionState

Id = Annotated[str, Meta(min_length=1, max_length=200)]
Line = Annotated[str, Meta(max_length=1_000)]
ToolNames = Annotated[tuple[Line, ...], Meta(max_length=10_000)]
Paragraphs = Annotated[str, Meta(max_length=100_000)]
PageSize = Annotated[int, Meta(ge=1)]  # larger pages are cut to limits.PAGE_ITEMS

DEFAULT_PAGE = 50


def page_size(asked: int) -> int:
    return min(asked, limits.PAGE_ITEMS)


class Parameters(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class SessionRequest(Parameters, frozen=True):
    session_id: Id


class Open(SessionRequest, frozen=True):
    """Create the session, unless it exists already."""

    state: SessionState


class Get(SessionRequest, frozen=True):
    pass


class History(SessionRequest, frozen=True):
    cursor: Id | None = None
    limit: PageSize = DEFAULT_PAGE


class Tree(History, frozen=True):
    pass


class Subscribe(SessionRequest, frozen=True):
    subscriber: Any


class Submit(SessionRequest, frozen=True):
    text: str
    attachments: tuple[Attachment, ...] = ()
    key: Id | None = None
    queue: QueueName = "follow_up"


class AnswerQuestion(SessionRequest, frozen=True):
    question_id: Id
    text: Paragraphs | None = None
    approve: bool | None = None
    reason: Paragraphs | None = None
    scope: Scope = "once"


class Abort(SessionRequest, frozen=True):
    execution_id: Id | None = None


class Continue(SessionRequest, frozen=True):
    pass


class CancelRetry(SessionRequest, frozen=True):
    execution_id: Id | None = None


class ListQueues(SessionRequest, frozen=True):
    pass


class PeekQueues(SessionRequest, frozen=True):
    pass


class ClearQueues(SessionRequest, frozen=True):
    key: Id | None = None


class SteerInput(SessionRequest, frozen=True):
    submission_id: Id


class CancelInput(SessionRequest, frozen=True):
    submission_id: Id


class UpdateInput(SessionRequest, frozen=True):
    submission_id: Id
    text: str | None = None
    attachments: tuple[Attachment, ...] | None = None
    revision: int | None = None


class QueueModes(SessionRequest, frozen=True):
    steering: Mode | None = None
    follow_up: Mode | None = None


class SetModel(SessionRequest, frozen=True):
    model: Line | None = None
    effort: Effort | UnsetType | None = UNSET


class ConfigureTools(SessionRequest, frozen=True):
    tools: ToolNames | UnsetType | None = UNSET
    codemode: Codemode | UnsetType | None = UNSET


class Reload(SessionRequest, frozen=True):
    pass


class Rename(SessionRequest, frozen=True):
    title: Line


class MarkRead(SessionRequest, frozen=True):
    pass


class ManageGoal(SessionRequest, frozen=True):
    action: Literal["set", "status", "pause", "resume", "clear"]
    text: Paragraphs | None = None


class Compact(SessionRequest, frozen=True):
    instructions: Annotated[str, Meta(max_length=2_000)] | None = None


class Label(SessionRequest, frozen=True):
    entry_id: Id
    label: Line | None


class Navigate(SessionRequest, frozen=True):
    entry_id: Id
    summarize: bool = False


class Fork(SessionRequest, frozen=True):
    entry_id: Id | None = None
    before: bool = False


class Delete(SessionRequest, frozen=True):
    pass


class Recover(SessionRequest, frozen=True):
    """Take up the work that was under way when the session's actors were lost."""

    cut_off_at: float
