"""The answers to an approval. None is chosen at first, so a stray key approves nothing."""

from anyy.client import calls
from anyy.conversation.views import Question
from anyy.ui.lines import Line
from anyy.ui.terminal.chat import Chat
from anyy.ui.terminal.editor import Editor
from anyy.ui.terminal.picker import Choice, menu_lines

SCOPES = {"y": "once", "s": "session", "a": "always"}


class Approval:
    def __init__(self, chat: Chat, editor: Editor, question: Question) -> None:
        self.question_id = question["question_id"]
        self._chat = chat
        self._editor = editor
        self._moved_to: int | None = None
        lasting = [
            Choice("s", "s  Allow in this session", question["grant"] or ""),
            Choice("a", "a  Always allow", question["grant"] or ""),
        ]
        self._choices = [
            Choice("y", "y  Allow once"),
            *(lasting if question["grant"] else ()),
            Choice("n", "n  Deny", "a reason may follow the n"),
        ]

    @property
    def takes_keys(self) -> bool:
        """Any other text is a message, which waits behind the question."""
        return not self._editor.edit_text.strip() or self._index is not None

    @property
    def _index(self) -> int | None:
        if not (words := self._editor.edit_text.lower().split()):
            return self._moved_to
        letter = "n" if words[0] == "n" else " ".join(words)
        return next((at for at, each in enumerate(self._choices) if each.value == letter), None)

    def lines(self, width: int) -> list[Line]:
        return menu_lines(self._choices, self._index, width, len(self._choices))

    def previous(self) -> None:
        self._moved_to = ((self._moved_to or 0) - 1) % len(self._choices)

    def next(self) -> None:
        self._moved_to = 0 if self._moved_to is None else (self._moved_to + 1) % len(self._choices)

    def confirm(self) -> None:
        if self._index is None:
            self._chat.say("Choose an answer first: type its letter, or use ↑ and ↓.")
            return
        scope = SCOPES.get(self._choices[self._index].value)
        decision = calls.decide(
            self._chat.view.session_id,
            self.question_id,
            approve=scope is not None,
            reason=self._editor.draft.text.strip()[1:].strip(),
            scope=scope,
        )
        self._editor.write("")
        self._chat.spawn(self._chat.link.send(decision))
