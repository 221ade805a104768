"""From values to the views that clients see."""

from anyy.conversation import views
from anyy.conversation.entries import Attachment, Entry
from anyy.conversation.questions import Question
from anyy.conversation.queues import Input, Queues
from anyy.conversation.state import RetryWait, SessionState

PREVIEW_CHARACTERS = 200


def session(state: SessionState, waiting: Queues, notices: list[str], now: float) -> views.Session:
    execution = state.execution
    calls = execution.calls if execution else {}
    return {
        "session_id": state.id,
        "kind": state.kind,
        "title": state.title,
        "role": state.role,
        "model": state.setting.model,
        "effort": state.setting.effort,
        "cwd": state.cwd,
        "head_id": entry_id(state.head_id),
        "status": state.status,
        "execution_id": execution.id if execution else None,
        "question": question(execution.question) if execution and execution.question else None,
        "queue": queues(waiting),
        "retry": _retry(execution.retry, now) if execution and execution.retry else None,
        "running_calls": [call_id for call_id, call in calls.items() if call.started],
        "can_continue": execution is None and (bool(waiting.inputs) or state.was_cut_short),
        "error": state.last_run.error if state.last_run else None,
        "tools": None if state.tools.names is None else list(state.tools.names),
        "codemode": state.tools.codemode,
        "context_tokens": state.context_tokens,
        "context_window": state.context_window,
        "cost": state.cost,
        "unread": state.unread,
        "parent_id": state.parent.session_id if state.parent else None,
        "created_at": state.created_at,
        "active_at": state.active_at,
        "notices": notices,
    }


def listed(view: views.Session) -> views.Session:
    """For lists of many sessions: only the start of each waiting input."""

    def shortened(inputs: list[views.Input]) -> list[views.Input]:
        return [{**each, "text": each["text"][:PREVIEW_CHARACTERS]} for each in inputs]

    steering = shortened(view["queue"]["steering"])
    follow_up = shortened(view["queue"]["follow_up"])
    return {**view, "queue": {"steering": steering, "follow_up": follow_up}}


def queues(waiting: Queues) -> views.Queues:
    view: views.Queues = {"steering": [], "follow_up": []}
    for each in waiting.inputs:
        view[each.queue].append(waiting_input(each))
    return view


def waiting_input(each: Input) -> views.Input:
    return {
        "submission_id": each.id,
        "text": each.text,
        "attachments": attachments(each.attachments),
        "revision": each.revision,
        "held": each.held,
    }


def attachments(files: tuple[Attachment, ...]) -> list[views.Attachment]:
    return [
        {"name": file.name, "media_type": file.media_type, "hash": file.hash, "size": file.size}
        for file in files
    ]


def question(asked: Question) -> views.Question:
    return {
        "question_id": asked.id,
        "kind": asked.kind,
        "text": asked.text,
        "title": asked.title,
        "detail": asked.detail,
        "format": asked.format,
        "grant": str(asked.grant) if asked.grant else None,
    }


def entry(node: Entry, label: str | None = None) -> views.Entry:
    view: views.Entry = {
        "entry_id": str(node.id),
        "parent_id": entry_id(node.parent_id),
        "kind": node.kind,
        "text": node.text,
        "label": label,
        "created_at": node.created_at,
    }
    if node.attachments:
        view["attachments"] = attachments(node.attachments)
    if node.submission_id:
        view["submission_id"] = node.submission_id
    if node.thinking:
        view["thinking"] = node.thinking
    if node.calls:
        view["calls"] = [
            {"call_id": call.id, "name": call.name, "arguments": call.arguments}
            for call in node.calls
        ]
    if node.model:
        view["model"] = node.model
    if used := node.usage:
        view["usage"] = {
            "input": used.input,
            "output": used.output,
            "cached": used.cached,
            "cost": used.cost,
        }
    if node.ending:
        view["ending"] = node.ending
    if node.call_id and node.tool is not None:
        view["call_id"], view["tool"], view["is_error"] = node.call_id, node.tool, node.is_error
    if node.diff:
        view["diff"] = node.diff
    return view


def entry_id(number: int | None) -> str | None:
    return None if number is None else str(number)


def _retry(wait: RetryWait, now: float) -> views.Retry:
    return {
        "attempt": wait.attempt,
        "max_retries": wait.max_retries,
        "cause": wait.cause,
        "until": wait.until,
        "remaining_s": round(max(0, wait.until - now), 3),
    }
