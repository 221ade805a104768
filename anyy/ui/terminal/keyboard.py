"""Sends each key where it belongs, and carries out those of the chat itself."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from anyy.conversation.errors import AnyyError
from anyy.conversation.views import Session
from anyy.ui.terminal import commands, keys
from anyy.ui.terminal.completion import Usage
from anyy.ui.terminal.screen import PASTE_KEY
from anyy.ui.terminal.sending import Queue
from anyy.ui.text import SLASH_COMMAND, one_line

if TYPE_CHECKING:
    from anyy.ui.terminal.app import App

LONGEST_SEARCH = 200


class Keyboard:
    _shown: Session  # as it was when the latest key arrived

    def __init__(self, app: "App") -> None:
        self._app = app
        self._chat, self._editor, self._sender = app.chat, app.editor, app.sender

    def note_what_is_shown(self) -> None:
        """Esc is told from Alt only after a pause, in which the next turn may begin."""
        self._shown = self._chat.view.session

    def press(self, key: str) -> None:
        app, before = self._app, self._editor.before_cursor
        self._chat.note = ("", "")
        app.transcript.unselect()
        if key == PASTE_KEY:
            self._paste(app.screen.pastes.popleft() if app.screen.pastes else "")
        elif app.picker:
            app.picker.press(key)
        elif not any(keys.dispatch(key, *each) for each in self._contexts(key)):
            self._editor.press(key)
        # Suggestions would take over the keys that are walking the history.
        is_walking = keys.action_of(key, "Editor") in ("up", "down")
        if self._editor.before_cursor != before and not is_walking:
            self._suggest()
            if self._editor.edit_text == "/":
                self._chat.spawn(self._load_skills())

    def _contexts(self, key: str) -> Iterator[tuple[str, object]]:
        app = self._app
        if app.completion.is_open:
            yield "Completion", app.completion
        if app.approval and app.approval.takes(key):
            yield "Approval", app.approval
        yield "Chat", self
        yield "Transcript", app.transcript

    def _paste(self, text: str) -> None:
        if picker := self._app.picker:
            picker.search(picker.query + one_line(text[:LONGEST_SEARCH]))
        else:
            self._editor.paste(text)

    def _suggest(self) -> None:
        self._app.completion.update(self._app.usages, self._chat.view.session["cwd"])

    async def _load_skills(self) -> None:
        listed = await self._chat.link.call("skill.list")
        usages = commands.USAGES | {
            each["name"]: Usage("[TEXT]", each["description"])
            for each in listed["skills"]
            if each["name"] not in commands.USAGES
        }
        if usages != self._app.usages:
            self._app.usages = usages
            self._suggest()
        # One that broke after the gateway started is not yet among the session's notices.
        told = " ".join(self._chat.view.session["notices"])
        if problems := [each for each in listed["problems"] if each not in told]:
            self._chat.say(" ".join(problems), "warning")

    def _run_command(self, name: str, argument: str) -> None:
        draft = self._editor.take()
        self._editor.attachments += draft.attachments
        try:
            commands.run(self._app, name, argument)
        except AnyyError as error:
            self._chat.say(str(error), "bad")
            if argument:
                self._editor.write(draft.text)

    # Keys

    def send(self, queue: Queue = "steering") -> None:
        typed = SLASH_COMMAND.fullmatch(self._editor.draft.text.rstrip())
        if typed and typed[1].lower() in commands.USAGES:
            self._run_command(typed[1].lower(), typed[2] or "")
            return
        self._app.transcript.follow()
        if self._editor.is_empty:
            self._sender.go_on()
        else:
            self._app.seen_notices.update(self._app.notices)
            self._chat.arrival = None
            self._sender.send(queue, (typed[1], typed[2] or "") if typed else None)

    def follow_up(self) -> None:
        self.send("follow_up")

    def take_back(self) -> None:
        self._sender.take_back()

    def escape(self) -> None:
        self._app.transcript.follow()
        self._sender.escape(self._shown)

    def interrupt(self) -> None:
        if self._sender.is_busy:
            self._sender.stop()
        elif self._editor.edit_text or self._editor.attachments:
            self._editor.take()
            self._chat.say("Cleared. Up brings the text back; Ctrl+C again quits.")
        else:
            self._app.quit()

    def end_of_input(self) -> None:
        if self._editor.edit_text or self._editor.attachments:
            self._editor.press("delete")
        else:
            self._app.quit()

    def edit_outside(self) -> None:
        self._chat.spawn(self._app.edit_outside())

    def redraw(self) -> None:
        self._app.screen.clear()

    def suspend(self) -> None:
        self._app.screen.request_suspend()

    def show_help(self) -> None:
        commands.run(self._app, "help", "")
