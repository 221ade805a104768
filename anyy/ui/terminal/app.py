"""Puts the terminal UI together, and runs it."""

import asyncio
import gc
import signal
from typing import NamedTuple

import urwid

from anyy.profile.paths import ProfilePaths
from anyy.ui.terminal import commands, dock, outside
from anyy.ui.terminal.approval import Approval
from anyy.ui.terminal.chat import Chat, Opening
from anyy.ui.terminal.completion import Completion
from anyy.ui.terminal.editor import Editor
from anyy.ui.terminal.keyboard import Keyboard
from anyy.ui.terminal.picker import Picker
from anyy.ui.terminal.screen import Screen
from anyy.ui.terminal.sending import Sender
from anyy.ui.terminal.transcript import Transcript
from anyy.ui.terminal.view import View
from anyy.ui.terminal.window import Window
from anyy.ui.text import as_typed, one_line


class Farewell(NamedTuple):
    session_id: str | None  # None if the chat was never used
    is_working: bool
    unsent: list[str]


def run(paths: ProfilePaths, opening: Opening) -> Farewell:
    async def main() -> Farewell:
        return await App(paths, opening).run()

    urwid.set_encoding("utf-8")
    # A full collection holds up a key, so keep it small and rare.
    gc.freeze()
    gc.set_threshold(700, 10, 1_000)
    return asyncio.run(main())


class App:
    transcript: Transcript  # once there is a session to show

    def __init__(self, paths: ProfilePaths, opening: Opening) -> None:
        self.chat = Chat(paths, opening, self)
        self.editor = Editor()
        self.sender = Sender(self.chat, self.editor)
        self.keyboard = Keyboard(self)
        self.screen = Screen(on_read=self.keyboard.note_what_is_shown)
        self.completion = Completion(self.editor, self.keyboard.send)
        self.usages = commands.USAGES  # with the skills, once they are known
        self._picker: Picker | None = None
        self._approval: Approval | None = None
        self.seen_notices: set[str] = set()
        self._title: str | None = None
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
        await self.chat.finish_sending()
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
            self._approval = Approval(self.chat, self.editor, self.sender, question)
        return self._approval

    @property
    def notices(self) -> list[str]:
        return [each for each in self.chat.view.session["notices"] if each not in self.seen_notices]

    def open(self, picker: Picker) -> Picker:
        self._picker = picker
        return picker

    # What the chat tells

    def changed(self) -> None:
        """A timer runs only while there is a spinner to turn."""
        self._loop.request_redraw()
        if (title := self.chat.view.session["title"]) != self._title:
            self._title = title
            self.screen.set_title(f"anyy · {one_line(title)}" if title else "anyy")
        if self.chat.view.is_working and self.chat.link.is_up and not self._tick:
            self._tick = self._events.call_later(dock.FRAME_S, self._turn_spinner)

    def opened(self, view: View) -> None:
        is_another = view.session_id != self.transcript.view.session_id
        self.transcript.show(view)
        if is_another:
            self._remember_messages()
        self.changed()

    def ring(self) -> None:
        if self.chat.view.question:
            self.transcript.follow()  # nobody should answer what they have not seen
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

    # The terminal

    async def edit_outside(self) -> None:
        async with self.chat.in_order:  # inputs on their way back must arrive first
            resume = self._loop.pause()
            try:
                self.editor.write(await outside.edit(self.editor.draft.text))
            finally:
                resume()

    def copy(self, text: str) -> None:
        self.screen.copy_to_clipboard(text)
        self.chat.spawn(asyncio.to_thread(outside.copy, text))
        self.chat.say(f"Copied {len(text):,} characters.")

    def quit(self) -> None:
        if not self._ended.done():
            self._ended.set_result(None)
