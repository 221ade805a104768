"""The rows around the editor: notes, the queue, what is under way, and the status line."""

import math
import os
import time
from collections.abc import Sequence

from anyy.conversation.views import Attachment, Session
from anyy.ui.lines import Line, cells, clip, indent, spread, width_of, wrap
from anyy.ui.terminal.chat import Chat
from anyy.ui.terminal.editor import Draft
from anyy.ui.terminal.keys import key_for
from anyy.ui.terminal.view import View
from anyy.ui.text import as_typed, from_home, one_line

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
FRAME_S = 0.1
QUEUE_ROWS = 6
NOTE_ROWS = 6
DOT = ("rule", " · ")


def note_lines(style: str, text: str, width: int) -> list[Line]:
    mark = {"bad": "✗ ", "warning": "! "}.get(style, "  ")
    return indent(wrap([(style, text)], width - 3)[:NOTE_ROWS], (style, mark)) if text else []


def arrival_line(session: Session, width: int) -> Line:
    outcome = "needs an answer" if session["question"] else "failed" if session["error"] else "done"
    title = clip([("warning", f"● {session['title']}")], max(width - 32, width // 2))
    return clip([*title, DOT, ("faint", outcome), DOT, ("faint", "/sessions")], width)


def queue_lines(view: View, overdue: Sequence[Draft], width: int) -> list[Line]:
    queues = view.session["queue"]
    inputs = [
        (f"{name}, held" if each["held"] else name, Draft(each["text"], each["attachments"]))
        for name, queue in (("steering", queues["steering"]), ("follow-up", queues["follow_up"]))
        for each in queue
    ]
    inputs += (("sending", draft) for draft in overdue)
    lines = []
    for name, draft in inputs[:QUEUE_ROWS]:
        said = one_line(as_typed(draft.text)[: 4 * width])
        line = [("accent", f"↳ {name:<9}  "), ("", f"{said} "), *_files(draft.attachments)]
        lines.append(clip(line, width))
    if view.waiting:
        more = f"{len(inputs) - QUEUE_ROWS} more · " if len(inputs) > QUEUE_ROWS else ""
        lines.append([("faint", f"  {more}{key_for('Chat', 'take_back')} to edit")])
    return lines


def attachment_lines(attachments: Sequence[Attachment], width: int) -> list[Line]:
    return indent(wrap(_files(attachments), width - 2), ("", "  ")) if attachments else []


def rule(left: Line, right: Line, width: int) -> Line:
    start = [("rule", "── "), *left, ("", " ")] if left else []
    end = [("", " "), *right, ("rule", " ──")] if right else []
    return spread(start, end if width_of(start + end) < width else [], width, ("rule", "─"))


def activity(chat: Chat) -> Line:
    view, session = chat.view, chat.view.session
    if not chat.link.is_up:
        return [("bad", "Lost the gateway; reconnecting"), DOT, ("faint", "Enter starts it")]
    if view.question:
        return [("warning strong", "Waiting for your answer"), DOT, ("faint", "Esc stops")]
    if not view.is_working:
        return []
    elapsed = time.monotonic() - view.busy_since
    spinner = ("accent", SPINNER[int(elapsed / FRAME_S) % len(SPINNER)] + " ")
    if session["retry"]:
        return [spinner, ("warning", "Waiting to retry"), DOT, ("faint", "Esc gives up")]
    doing = "Running" if session["running_calls"] else "Working"
    doing = "Summarising" if session["status"] == "summarizing" else doing
    minutes, seconds = divmod(int(elapsed), 60)
    clock = f"{minutes}m {seconds}s" if minutes else f"{seconds}s"
    return [spinner, ("", doing), DOT, ("faint", clock), DOT, ("faint", "Esc stops")]


def placeholder(view: View) -> str:
    if question := view.question:
        return "Your answer" if question["kind"] == "clarification" else "Type a letter, then Enter"
    if view.is_working:
        return f"Enter steers · {key_for('Chat', 'follow_up')} queues a follow-up"
    return "Enter continues, or write a message" if view.session["can_continue"] else "Ask anything"


def status_line(chat: Chat, width: int) -> Line:
    session = chat.view.session
    left = [("", session["model"])]
    if session["effort"]:
        left.append(("faint", f"effort {session['effort']}"))
    if session["role"] != "default":
        left.append(("faint", f"role {session['role']}"))

    right = []
    if retry := session["retry"]:
        seconds = math.ceil(max(retry["until"] - time.time(), 0))
        right.append(("warning", f"retry {retry['attempt']}/{retry['max_retries']} in {seconds}s"))
    if chat.unread:
        right.append(("warning", f"● {len(chat.unread)} unread"))
    used, window = session["context_tokens"], session["context_window"]
    if window:
        style = "warning" if used > 0.75 * window else "faint"
        right.append((style, f"{used / window:.0%} of {_count(window)}"))
    elif used:
        right.append(("faint", f"{_count(used)} tokens"))
    if cost := session["cost"]:
        right.append(("faint", f"${cost:.2f}" if cost >= 0.1 else f"${cost:.3f}"))
    while right and width_of(_dotted(right)) > width // 2:
        right.pop()
    start, end = [("", "  "), *_dotted(left)], [("", " "), *_dotted(right), ("", " ")]
    room = width - width_of([*start, DOT, *end]) - 1
    for folder in (from_home(session["cwd"]), os.path.basename(session["cwd"])):
        if cells(folder) <= room:
            return spread([*start, DOT, ("faint", folder)], end, width)
    return spread(start, end, width)


def _dotted(spans: Line) -> Line:
    return [each for span in spans for each in (DOT, span)][1:]


def _files(attachments: Sequence[Attachment]) -> Line:
    return [("accent", f"+ {each['name']}  ") for each in attachments]


def _count(tokens: int) -> str:
    if tokens >= 1_000_000:
        return f"{tokens / 1_000_000:.2g}M"
    return f"{tokens / 1_000:.0f}k" if tokens >= 1_000 else str(tokens)
