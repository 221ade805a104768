"""Puts the terminal UI together, and sends each key where it belongs."""

import asyncio
import re
import signal
from contextlib import suppress
from typing import NamedTuple

import urwid

from anyy.conversation.errors import AnyyError
from anyy.profile.paths import ProfilePaths
from anyy.ui.terminal import commands, dock, keys, outside
from anyy.ui.terminal.approval import Approval
from anyy.ui.terminal.chat import Chat, Opening
from anyy.ui.terminal.completion import Completion, Usage
from anyy.ui.terminal.editor import Editor
from anyy.ui.terminal.parts import as_typed
from anyy.ui.terminal.picker import Picker
from anyy.ui.terminal.screen import PASTE_KEY, Screen
from anyy.ui.terminal.sending import Queue, Sender
from anyy.ui.terminal.transcript import Transcript
from anyy.ui.terminal.view import View
from anyy.ui.terminal.window import Window
from anyy.ui.text import one_line

SLASH_COMMAND = re.compile(r"/([\w-]+)(?:\s+(.*))?", re.DOTALL)
LAST_SEND_S = 2


class Farewell(NamedTuple):
    session_id: str | None  # None if the chat was never used
    is_working: bool
    unsent: list[str]


def run(paths: ProfilePaths, opening: Opening) -> Farewell:
    async def main() -> Farewell:
        return await App(paths, opening).run()

    urwid.set_encoding("utf-8")
    return asyncio.run(main())


class App:
    def __init__(self, paths: ProfilePaths, opening: Opening) -> None:
        self.screen = Screen()
        self.chat = Chat(paths, opening, self)
        self.editor = Editor()
        self.sender = Sender(self.chat, self.editor)
        self.completion = Completion(self.editor, self.send)
        self.usages = commands.USAGES  # with the skills, once they are known
        self._picker: Picker | None = None
        self._approval: Approval | None = None
        self._seen_notices: set[str] = set()
        self._tick: asyncio.TimerHandle | None = None
        self._events = asyncio.get_running_loop()
        self._ended: asyncio.Future[None] = self._events.create_future()
        self._loop = urwid.MainLoop(
            Window(self), screen=self.screen, event_loop=urwid.AsyncioEventLoop(loop=self._events)
        )

    async def run(self) -> Farewell:
        await self.chat.connect()
        self.transcript = Transcript(self.chat.view, self.chat.load_older)
        self._remember_messages()
        self._events.set_exception_handler(lambda _, what: self.crashed(what.get("exception")))
        for number in (signal.SIGTERM, signal.SIGHUP):
            self._events.add_signal_handler(number, self.quit)
        self._events.add_signal_handler(signal.SIGINT, lambda: None)  # meant for $EDITOR
        with self._loop.start():
            self.chat.start()
            self.changed()
            await self._ended
        with suppress(TimeoutError):
            await asyncio.wait_for(self.chat.in_order.acquire(), LAST_SEND_S)
        unsent = [each.text for each in (*self.sender.unconfirmed, self.editor.draft) if each.text]
        view, is_kept = self.chat.view, await self.chat.close()
        return Farewell(view.session_id if is_kept else None, view.is_working, unsent)

    # What is open

    @property
    def picker(self) -> Picker | None:
        return self._picker if self._picker and self._picker.is_open else None

    @property
    def approval(self) -> Approval | None:
        question = self.chat.view.question
        if not question or question["kind"] != "approval":
            return None
        if not self._approval or self._approval.question_id != question["question_id"]:
            self._approval = Approval(self.chat, self.editor, question)
        return self._approval

    @property
    def notices(self) -> list[str]:
        return [
            each for each in self.chat.view.session["notices"] if each not in self._seen_notices
        ]

    def open(self, picker: Picker) -> Picker:
        self._picker = picker
        return picker

    # What the chat tells

    def changed(self) -> None:
        """A timer runs only while there is a spinner to turn."""
        self._loop.request_redraw()
        if self.chat.view.is_working and self.chat.link.is_up and not self._tick:
            self._tick = self._events.call_later(dock.FRAME_S, self._turn_spinner)

    def opened(self, view: View) -> None:
        is_another = view.session_id != self.transcript.view.session_id
        self.transcript.show(view)
        if is_another:
            self._remember_messages()
        self.changed()

    def ring(self) -> None:
        if self.screen.started:
            self.screen.bell()

    def crashed(self, error: BaseException | None) -> None:
        if isinstance(error, urwid.InputClosedError):
            self.quit()
        elif error and not self._ended.done():
            self._ended.set_exception(error)

    def _turn_spinner(self) -> None:
        self._tick = None
        self.changed()

    def _remember_messages(self) -> None:
        entries = self.chat.view.entries
        self.editor.remember([as_typed(each["text"]) for each in entries if each["kind"] == "user"])

    # Keys

    def press(self, key: str) -> None:
        self.chat.note = ("", "")
        self.transcript.unselect()
        before = (self.editor.edit_text, self.editor.edit_pos)
        if key == PASTE_KEY:
            self._paste(self.screen.pastes.popleft() if self.screen.pastes else "")
        elif self.picker:
            self.picker.press(key)
        elif not any(keys.dispatch(key, *each) for each in self._contexts()):
            self.editor.press(key)
        if before == (self.editor.edit_text, self.editor.edit_pos):
            return
        if keys.action_of(key, "Editor") in ("up", "down"):
            return  # suggestions would take the keys that walk the history
        self._suggest()
        if self.editor.edit_text == "/":
            self.chat.spawn(self._load_skills())

    def _contexts(self) -> list[tuple[str, object]]:
        contexts: list[tuple[str, object]] = []
        if self.completion.choices:
            contexts.append(("Completion", self.completion))
        if self.approval and self.approval.takes_keys:
            contexts.append(("Approval", self.approval))
        return [*contexts, ("Chat", self), ("Transcript", self.transcript)]

    def _paste(self, text: str) -> None:
        if self.picker:
            self.picker.search(self.picker.query + one_line(text[:200]))
        else:
            self.editor.paste(text)

    def _suggest(self) -> None:
        self.completion.update(self.usages, self.chat.view.session["cwd"])

    async def _load_skills(self) -> None:
        listed = await self.chat.link.call("skill.list")
        skills = {
            each["name"]: Usage("[TEXT]", each["description"])
            for each in listed["skills"]
            if each["name"] not in commands.USAGES
        }
        if self.usages != commands.USAGES | skills:
            self.usages = commands.USAGES | skills
            self._suggest()

    def send(self, queue: Queue = "steering") -> None:
        text = self.editor.draft.text
        typed = SLASH_COMMAND.fullmatch(text.rstrip())
        if typed and typed[1].lower() in commands.USAGES:
            self._run_command(typed[1].lower(), typed[2] or "")
            return
        self.transcript.follow()
        if self.editor.is_empty:
            self.sender.go_on()
        else:
            self._seen_notices.update(self.notices)
            self.sender.send(queue, (typed[1], typed[2] or "") if typed else None)

    def _run_command(self, name: str, argument: str) -> None:
        draft = self.editor.take()
        self.editor.attachments += draft.attachments
        try:
            commands.run(self, name, argument)
        except AnyyError as error:
            self.chat.say(str(error), "bad")
            if argument:
                self.editor.write(draft.text)

    def follow_up(self) -> None:
        self.send("follow_up")

    def take_back(self) -> None:
        self.sender.take_back()

    def escape(self) -> None:
        self.transcript.follow()
        self.sender.escape()

    def interrupt(self) -> None:
        if self.sender.is_busy:
            self.sender.stop()
        elif self.editor.edit_text or self.editor.attachments:
            self.editor.take()
            self.chat.say("Cleared. Up brings the text back; Ctrl+C again quits.")
        else:
            self.quit()

    def end_of_input(self) -> None:
        if self.editor.edit_text or self.editor.attachments:
            self.editor.press("delete")
        else:
            self.quit()

    def edit_outside(self) -> None:
        async def edit() -> None:
            async with self.chat.in_order:  # inputs on their way back must arrive first
                resume = self._loop.pause()
                try:
                    self.editor.write(await outside.edit(self.editor.draft.text))
                finally:
                    resume()

        self.chat.spawn(edit())

    def redraw(self) -> None:
        self.screen.clear()

    def suspend(self) -> None:
        self.screen.request_suspend()

    def show_help(self) -> None:
        commands.run(self, "help", "")

    def copy(self, text: str) -> None:
        self.screen.copy_to_clipboard(text)
        self.chat.spawn(asyncio.to_thread(outside.copy, text))
        self.chat.say(f"Copied {len(text):,} characters.")

    def quit(self) -> None:
        if not self._ended.done():
            self._ended.set_result(None)
