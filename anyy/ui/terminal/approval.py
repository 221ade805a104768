"""The answers to an approval. None is chosen at first, so a stray key approves nothing."""

import re

from anyy.client import calls
from anyy.conversation.views import Question
from anyy.ui.lines import Line, wrap
from anyy.ui.terminal.chat import Chat
from anyy.ui.terminal.dock import note_lines
from anyy.ui.terminal.editor import Editor
from anyy.ui.terminal.parts import MARGINS, ApprovalRequest, rows_of
from anyy.ui.terminal.picker import Choice, menu_lines
from anyy.ui.terminal.sending import Sender

FEWEST_REQUEST_ROWS = 8  # the menu shrinks to one row before the request gets fewer
SCOPES = {"y": "once", "s": "session", "a": "always"}
# Only a denial may go on. Its "no" stays in the reason, or "no tests" would ask for tests.
ANSWER = re.compile(r"y|s|a|no?|(?:n\s+|(?=no[\s,.:;!]))(?P<reason>.+)", re.IGNORECASE | re.DOTALL)


class Approval:
    def __init__(self, chat: Chat, editor: Editor, sender: Sender, question: Question) -> None:
        self.question_id = question["question_id"]
        self._chat = chat
        self._editor = editor
        self._sender = sender
        self._request = ApprovalRequest.of(question)
        self._grant = question["grant"] or ""
        self._arrowed: tuple[int, str] | None = None  # the row, and the draft at that moment
        lasting = [Choice("s", "s  Allow in this session"), Choice("a", "a  Always allow")]
        self._choices = [
            Choice("y", "y  Allow once"),
            *(lasting if self._grant else ()),
            Choice("n", "n  Deny", "a reason may follow the n"),
        ]

    def takes(self, key: str) -> bool:
        """Text that is no answer is sent as a message, which waits behind the question."""
        # Words never approve, but a bare "yes" would wait in the queue to no purpose.
        is_yes = self._editor.edit_text.strip().lower() == "yes"
        needs_hint = (self._editor.is_empty or is_yes) and self._chat.link.is_up
        return key != "enter" or self._index is not None or needs_hint

    def lines(self, width: int, room: int) -> list[Line]:
        """`room` is shared with the request above. Where that does not fit, they say so."""
        rows = len(rows_of(self._request, width - MARGINS, False)) - 1  # its gap may be hidden
        grant = note_lines("faint", self._grant and f"(s) and (a) allow {self._grant}.", width)
        menu = menu_lines(self._choices, self._index, width, len(self._choices))
        if room - len(menu + grant) < min(rows, FEWEST_REQUEST_ROWS):
            menu = self._short_menu(width)
        if rows + len(menu + grant) <= room:
            return menu + grant
        warning = f"{self._request.title} Scroll to read all {rows:,} rows."
        return note_lines("warning", warning, width) + menu + grant

    def _short_menu(self, width: int) -> list[Line]:
        line = [("", " ")]
        for index, (letter, *_) in enumerate(self._choices):
            style = "selected" if index == self._index else ""
            line.append((style, f" {letter} {SCOPES.get(letter, 'deny')} "))
        return wrap(line, width)

    @property
    def _typed_index(self) -> int | None:
        text = self._editor.edit_text.strip()
        letter = text[0].lower() if ANSWER.fullmatch(text) else None
        return next((at for at, each in enumerate(self._choices) if each.value == letter), None)

    @property
    def _index(self) -> int | None:
        if self._arrowed and self._arrowed[1] == self._editor.edit_text:
            return self._arrowed[0]
        return self._typed_index

    # Keys

    def previous(self) -> None:
        self._arrow_to((self._index or 0) - 1)

    def next(self) -> None:
        self._arrow_to(0 if self._index is None else self._index + 1)

    def confirm(self) -> None:
        if self._index is None:
            self._chat.say("Choose an answer first: type its letter, or use ↑ and ↓.")
            return
        scope = SCOPES.get(self._choices[self._index].value)
        typed = ANSWER.fullmatch(self._editor.draft.text.strip())
        if typed:
            self._editor.write("")
        call = calls.decide(
            self._chat.view.session_id,
            self.question_id,
            approve=scope is not None,
            reason=typed["reason"] if typed else None,
            scope=scope,
        )
        self._sender.answer(call, typed[0] if typed else "")

    def _arrow_to(self, index: int) -> None:
        self._arrowed = (index % len(self._choices), self._editor.edit_text)
