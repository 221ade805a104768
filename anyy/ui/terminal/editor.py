"""The draft: urwid's editor, with history, attachments and long pastes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import urwid
from urwid.command_map import Command

from anyy.conversation.views import Attachment
from anyy.ui.terminal import keys
from anyy.ui.text import as_typed, harmless

FOLD_CHARACTERS = 5_000  # a longer text is shown as a token, which keeps typing quick
TOKEN = re.compile(r"\[text #\d+: [\d,]+ characters\]")
URWID_COMMANDS = {command.value: command for command in Command}


class Draft(NamedTuple):
    text: str
    attachments: Sequence[Attachment] = ()


class Editor(urwid.Edit):
    def __init__(self) -> None:
        super().__init__(multiline=True, undo_limit=200, kill_buffer=[])
        self.attachments: list[Attachment] = []
        self.width = 80
        self._folded: dict[str, str] = {}
        self._history: list[str] = []
        self._browsed: list[str] = []  # the history and then the draft, with any edits
        self._position = 0
        self._command_map = urwid.CommandMap()
        for binding in keys.BINDINGS["Editor"]:
            for key in binding.keys if binding.action in URWID_COMMANDS else ():
                self._command_map[key] = URWID_COMMANDS[binding.action]

    @property
    def draft(self) -> Draft:
        text = TOKEN.sub(lambda token: self._folded.get(token[0], token[0]), self.edit_text)
        return Draft(text, tuple(self.attachments))

    @property
    def before_cursor(self) -> str:
        return str(self.edit_text[: self.edit_pos])

    @property
    def is_empty(self) -> bool:
        return not (self.edit_text.strip() or self.attachments)

    def press(self, key: str) -> None:
        if keys.action_of(key, "Editor") in URWID_COMMANDS or not keys.dispatch(
            key, "Editor", self
        ):
            self.keypress((self.width,), key if len(key) > 1 else harmless(key))

    def paste(self, text: str) -> None:
        with self.editing():
            self.insert_text(self._shown(text))

    def replace(self, start: int, stop: int, text: str) -> None:
        with self.editing():
            self.set_edit_text(self.edit_text[:start] + text + self.edit_text[stop:])
            self.set_edit_pos(start + len(text))

    def write(self, text: str) -> None:
        self.replace(0, len(self.edit_text), self._shown(text))

    def take(self) -> Draft:
        """Empty the editor. Up brings the text back."""
        draft = self.draft
        self.remember([draft.text])
        self.write("")
        self.attachments.clear()
        return draft

    def put_back(self, drafts: Sequence[Draft]) -> None:
        """Ahead of what is there. Sending expands a leading `/SKILL` again, but no later one."""
        texts = [each.text for each in drafts if each.text]
        returned = self._shown("\n\n".join([*map(as_typed, texts[:1]), *texts[1:]]))
        self.replace(0, len(self.edit_text), "\n\n".join(filter(None, [returned, self.edit_text])))
        self.attachments[:0] = (file for each in drafts for file in each.attachments)

    def remember(self, texts: Sequence[str]) -> None:
        newest_first = dict.fromkeys(reversed([*self._history, *texts]))
        self._history = [text for text in reversed(newest_first) if text.strip()]
        self._browsed = []

    # Keys

    def new_line(self) -> None:
        self.paste("\n")

    def up(self) -> None:
        if self.keypress((self.width,), "up"):
            self._browse(-1)

    def down(self) -> None:
        if self.keypress((self.width,), "down"):
            self._browse(1)

    def erase(self) -> None:
        ends_here = (each for each in TOKEN.finditer(self.edit_text) if each.end() == self.edit_pos)
        if token := next(ends_here, None):
            self.replace(*token.span(), "")
        elif self.edit_text:
            self.keypress((self.width,), "backspace")
        elif self.attachments:
            self.attachments.pop()

    def _browse(self, step: int) -> None:
        if not self._browsed:
            self._browsed, self._position = [*self._history, ""], len(self._history)
        if 0 <= self._position + step < len(self._browsed):
            self._browsed[self._position] = self.draft.text
            self._position += step
            self.write(self._browsed[self._position])

    def _shown(self, text: str) -> str:
        if len(text) <= FOLD_CHARACTERS:
            return harmless(text)
        token = f"[text #{len(self._folded) + 1}: {len(text):,} characters]"
        self._folded[token] = text
        return token
