"""Typed requests, for the `send` of either client. `call` reaches the other methods."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict

from anyy.client.wire import Call
from anyy.conversation.views import Attachment, Entry, Input, Queues, Result, Session, Snapshot


class Accepted(TypedDict):
    submission_id: str


class Resolved(TypedDict):
    session_id: str


class SessionPage(TypedDict):
    sessions: list[Session]
    next_cursor: str | None


class EntryPage(TypedDict):
    entries: list[Entry]
    next_cursor: str | None


class Removed(TypedDict):
    inputs: list[Input]


class Stopped(TypedDict):
    stopped: bool


class Moved(TypedDict):
    session: Session
    editor_text: str | None
    editor_attachments: list[Attachment]


def _call(method: str, /, **params: Any) -> Call[Any]:
    return Call(method, {name: value for name, value in params.items() if value is not None})


def create(
    *,
    role: str | None = None,
    model: str | None = None,
    effort: str | None = None,
    title: str | None = None,
    cwd: str | None = None,
    tools: Sequence[str] | None = None,
) -> Call[Session]:
    return _call(
        "session.create", role=role, model=model, effort=effort, title=title, cwd=cwd, tools=tools
    )


def get(session_id: str) -> Call[Session]:
    return _call("session.get", session_id=session_id)


def resolve(prefix: str) -> Call[Resolved]:
    return _call("session.resolve", prefix=prefix)


def list_sessions(
    kind: str | None = None, cursor: str | None = None, limit: int | None = None
) -> Call[SessionPage]:
    return _call("session.list", kind=kind, cursor=cursor, limit=limit)


def history(
    session_id: str, cursor: str | None = None, limit: int | None = None
) -> Call[EntryPage]:
    return _call("session.history", session_id=session_id, cursor=cursor, limit=limit)


def tree(session_id: str, cursor: str | None = None, limit: int | None = None) -> Call[EntryPage]:
    return _call("session.tree", session_id=session_id, cursor=cursor, limit=limit)


def subscribe(session_id: str) -> Call[Snapshot]:
    return _call("session.subscribe", session_id=session_id)


def unsubscribe(session_id: str) -> Call[object]:
    return _call("session.unsubscribe", session_id=session_id)


def submit(
    session_id: str,
    text: str,
    *,
    attachments: Sequence[Attachment] | None = None,
    key: str | None = None,
    queue: Literal["follow_up", "steering"] | None = None,
) -> Call[Accepted]:
    return _call(
        "session.submit",
        session_id=session_id,
        text=text,
        attachments=attachments,
        key=key,
        queue=queue,
    )


def wait(submission_id: str) -> Call[Result]:
    return _call("session.wait", submission_id=submission_id)


def answer(session_id: str, question_id: str, text: str) -> Call[Accepted]:
    return _call("session.answer", session_id=session_id, question_id=question_id, text=text)


def decide(
    session_id: str,
    question_id: str,
    *,
    approve: bool,
    reason: str | None = None,
    scope: str | None = None,
) -> Call[Accepted]:
    return _call(
        "session.answer",
        session_id=session_id,
        question_id=question_id,
        approve=approve,
        reason=reason,
        scope=scope,
    )


def abort(session_id: str, execution_id: str | None = None) -> Call[Stopped]:
    return _call("session.abort", session_id=session_id, execution_id=execution_id)


def continue_session(session_id: str) -> Call[Accepted]:
    return _call("session.continue", session_id=session_id)


def list_queues(session_id: str) -> Call[Queues]:
    return _call("session.queue.list", session_id=session_id)


def clear_queues(session_id: str, key: str | None = None) -> Call[Removed]:
    return _call("session.queue.clear", session_id=session_id, key=key)


def set_model(
    session_id: str, model: str | None = None, effort: str | None = None
) -> Call[Session]:
    return _call("session.model.set", session_id=session_id, model=model, effort=effort)


def configure_tools(session_id: str, tools: Sequence[str]) -> Call[Session]:
    return _call("session.tools.configure", session_id=session_id, tools=tools)


def compact(session_id: str, instructions: str | None = None) -> Call[Session]:
    return _call("session.compact", session_id=session_id, instructions=instructions)


def navigate(session_id: str, entry_id: str, *, summarize: bool = False) -> Call[Moved]:
    return _call("session.navigate", session_id=session_id, entry_id=entry_id, summarize=summarize)


def fork(session_id: str, entry_id: str | None = None, *, before: bool = False) -> Call[Moved]:
    return _call("session.fork", session_id=session_id, entry_id=entry_id, before=before)
