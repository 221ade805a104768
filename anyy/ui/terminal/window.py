"""The one widget: it stacks the transcript, the dock and the editor or a picker."""

from typing import TYPE_CHECKING

import urwid

from anyy.ui.lines import Line, cells, clip
from anyy.ui.terminal import dock, theme
from anyy.ui.terminal.keys import key_for
from anyy.ui.terminal.parts import forget_rows
from anyy.ui.terminal.picker import Picker
from anyy.ui.terminal.screen import canvas_of

if TYPE_CHECKING:
    from anyy.ui.terminal.app import App

Stack = tuple[list[Line], urwid.Canvas, list[Line]]  # above the cursor's widget, it, and below

PROMPT = ("accent strong", "› ")
SMALLEST = (6, 3)
WHEEL_UP, WHEEL_DOWN = 4, 5


class Window(urwid.Widget):
    _sizing = frozenset([urwid.Sizing.BOX])
    _selectable = True
    no_cache = ["render"]

    def __init__(self, app: "App") -> None:
        super().__init__()
        self._app = app
        self._width = 0

    def keypress(self, size: tuple[int, ...], key: str) -> None:
        self._app.keyboard.press(key)

    def mouse_event(
        self, size: tuple[int, ...], event: str, button: int, col: int, row: int, focus: bool
    ) -> bool:
        transcript = self._app.transcript
        if button in (WHEEL_UP, WHEEL_DOWN):
            if picker := self._app.picker:
                picker.move(-1 if button == WHEEL_UP else 1)
            else:
                (transcript.step_up if button == WHEEL_UP else transcript.step_down)()
        elif event == "mouse press" and button == 1:
            transcript.press(col, row)
        elif event == "mouse drag":
            transcript.drag(col, row)
        elif event == "mouse release" and (text := transcript.release()):
            self._app.copy(text)
        return True

    def render(self, size: tuple[int, ...], focus: bool = False) -> urwid.Canvas:
        app, (width, height) = self._app, size
        if width != self._width:  # dragging the window's edge must not keep every layout
            self._width = width
            forget_rows()
        scheme = theme.scheme_of(app.screen)
        if width < SMALLEST[0] or height < SMALLEST[1]:
            return canvas_of([[("faint", "…")]] * height, width, scheme)

        if picker := app.picker:
            above, middle, below = self._picker(picker, width, height, scheme)
        else:
            above, middle, below = self._composer(width, height, scheme)
        # On a short screen the rows furthest from the cursor go first.
        room = height - middle.rows()
        below = below[: room - 1]
        above = above[-(room - len(below)) :]
        room -= len(above) + len(below)
        shown = app.transcript.lines(width, room)
        top = canvas_of([*shown, *[[]] * (room - len(shown)), *above], width, scheme)
        bottom = canvas_of(below, width, scheme)
        return urwid.CanvasCombine([(top, 0, False), (middle, 1, True), (bottom, 2, False)])

    def _composer(self, width: int, height: int, scheme: theme.Scheme) -> Stack:
        app, chat = self._app, self._app.chat
        above = self._dock(width)
        editor = self._editor(width, height, scheme)
        below = [dock.rule([], [], width), dock.status_line(chat, width)]
        if app.approval:
            room = height - 1 - len(above + below) - editor.rows()
            above[:0] = app.approval.lines(width, room)
        return [[], *above], editor, below

    def _dock(self, width: int) -> list[Line]:
        app, chat = self._app, self._app.chat
        lines = [dock.arrival_line(chat.arrival, width)] if chat.arrival else []
        for notice in app.notices:
            lines += dock.note_lines("warning", notice, width)
        if retry := chat.view.session["retry"]:
            lines += dock.note_lines("warning", retry["cause"], width)
        lines += dock.note_lines("accent", chat.view.progress, width)
        lines += dock.queue_lines(chat.view, app.sender.overdue, width)
        lines += dock.note_lines(*chat.note, width)
        lines += app.completion.lines(width)
        if app.transcript.top:
            corner = [("accent", f"↓ more · {key_for('Transcript', 'follow')}")]
        else:
            title = chat.view.session["title"]
            corner = clip([("faint", title)], width // 3) if title else []
        lines.append(dock.rule(dock.activity(chat), corner, width))
        return lines + dock.attachment_lines(app.editor.attachments, width)

    def _editor(self, width: int, height: int, scheme: theme.Scheme) -> urwid.Canvas:
        editor = self._app.editor
        editor.width = width - 3
        if not editor.edit_text:
            return _input_row([("faint", dock.placeholder(self._app.chat.view))], 0, width, scheme)
        rows = min(editor.rows((editor.width,)), max(height // 3, 1))
        text = urwid.Filler(editor, "top").render((editor.width, rows), focus=True)
        prompt = canvas_of([[PROMPT], *[[]] * (rows - 1)], 2, scheme)
        return urwid.CanvasJoin([(prompt, 0, False, 2), (text, 1, True, width - 2)])

    def _picker(self, picker: Picker, width: int, height: int, scheme: theme.Scheme) -> Stack:
        count = len(picker.choices)
        position = [("faint", f"{picker.index + 1}/{count}")] if count else []
        above = [[], *dock.note_lines(*self._app.chat.note, width)]
        above.append(dock.rule(picker.heading(), position, width))
        below = [*picker.lines(width, max(height - 6, 1)), dock.rule([], [], width)]
        below.append(clip([("faint", f"  {picker.hint()}")], width))
        return above, _input_row(picker.prompt(), cells(picker.query), width, scheme), below


def _input_row(line: Line, cursor: int, width: int, scheme: theme.Scheme) -> urwid.Canvas:
    canvas = canvas_of([clip([PROMPT, *line], width)], width, scheme)
    canvas.cursor = (min(cursor + 2, width - 1), 0)
    return canvas
