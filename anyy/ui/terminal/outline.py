"""Which parts each entry is shown as."""

from dataclasses import replace
from functools import lru_cache

from anyy.conversation import views
from anyy.conversation.arguments import describe
from anyy.ui.markdown import pieces
from anyy.ui.terminal import parts
from anyy.ui.terminal.parts import Part, Remark
from anyy.ui.terminal.tool_calls import Stage, ToolCall
from anyy.ui.terminal.view import View
from anyy.ui.text import from_home

ENDINGS = {"aborted": "Stopped", "cut": "Cut off at the model's output limit"}


class Outline:
    """The welcome is numbered before the first entry, and what is under way after the last."""

    def __init__(self) -> None:
        self._streamed = ""
        self._pieces: list[pieces.Piece] = []

    def parts_of(self, view: View, number: int) -> list[Part]:
        if number < view.first_number:
            return [] if view.older_cursor else [parts.Welcome(from_home(view.session["cwd"]))]
        if number == view.end_number:
            return self._under_way(view)
        entry = view.entry(number)
        match entry["kind"]:
            case "user":
                names = tuple(each["name"] for each in entry.get("attachments", ()))
                return [parts.Message(entry["text"], names)]
            case "assistant":
                return _reply(view, number)
            case "summary":
                return [parts.Summary(entry["text"])]
            case "model":
                return [Remark("→", "faint", entry["text"])]
            case "inner_call":
                return [
                    replace(_call(view, number, call), is_inner=True)
                    for call in entry.get("calls", ())
                ]
            case _:
                return []

    def _under_way(self, view: View) -> list[Part]:
        if view.partial != self._streamed:
            earlier = self._pieces if view.partial.startswith(self._streamed) else []
            self._streamed, self._pieces = view.partial, pieces.split(view.partial, earlier)
        shown: list[Part] = []
        if view.thinking.strip():
            shown.append(parts.Thinking(view.thinking, is_under_way=not view.partial))
        shown += map(parts.Prose, self._pieces)
        if view.question and view.question["kind"] == "approval":
            shown.append(parts.ApprovalRequest.of(view.question))
        elif view.question:
            shown.append(parts.Clarification(view.question["text"]))
        elif view.session["error"] and view.session["status"] == "idle":
            shown.append(Remark("✗", "bad", view.session["error"]))
        elif view.is_stopped_between_replies:
            shown.append(_ending("aborted"))
        return shown


def _reply(view: View, number: int) -> list[Part]:
    entry = view.entry(number)
    shown: list[Part] = []
    if entry.get("thinking", "").strip():
        shown.append(parts.Thinking(entry["thinking"]))
    shown += _prose(entry["text"])
    for call in entry.get("calls", ()):
        part = _call(view, number, call)
        shown += _exchange(part) if part.name == "ask_user" else [part]
    if "ending" in entry:
        shown.append(_ending(entry["ending"]))
    return shown


def _ending(kind: str) -> Part:
    return Remark("■", "warning", ENDINGS[kind])


def _exchange(call: ToolCall) -> list[Part]:
    """Until it is answered, a question is shown with what is under way."""
    if call.stage == "done":
        return [parts.Clarification(describe(call.arguments).title), parts.Message(call.output, ())]
    return [call] if call.stage == "failed" else []


@lru_cache(maxsize=128)
def _prose(text: str) -> list[Part]:
    return list(map(parts.Prose, pieces.split(text)))


def _call(view: View, number: int, call: views.ToolCall) -> ToolCall:
    name, arguments, call_id = call["name"], call["arguments"], call["call_id"]
    if result := view.result_of(call_id, number):
        stage: Stage = "failed" if result.get("is_error") else "done"
        return ToolCall(name, arguments, stage, result["text"], result.get("diff", ""))
    outermost = call_id.partition(".")[0]  # Codemode numbers its calls after a dot
    if view.is_working and outermost in view.session["running_calls"]:
        return ToolCall(name, arguments, "running", view.output.get(call_id, ""))
    return ToolCall(name, arguments, "waiting")
