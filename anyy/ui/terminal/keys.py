"""The key table. Dispatch, /help and docs/keys.md all read it."""

from typing import NamedTuple


class Binding(NamedTuple):
    keys: tuple[str, ...]
    action: str  # a method of the context's handler; for the editor, also an urwid command
    description: str

    @property
    def label(self) -> str:
        return ", ".join(map(label, self.keys))


def _bind(keys: str, action: str, description: str) -> Binding:
    return Binding(tuple(keys.split(", ")), action, description)


# A key goes to the first context that is open and binds it. A picker hides the others.
BINDINGS = {
    "Chat": (
        _bind("enter", "send", "Send, or steer; if empty, continue stopped work"),
        _bind("meta enter", "follow_up", "Send; while busy, queue a follow-up"),
        _bind("meta up", "take_back", "Return all waiting inputs to the editor"),
        _bind("esc", "escape", "Return waiting inputs and stop; end a retry wait"),
        _bind("ctrl c", "interrupt", "Stop, keeping the queue; if idle, clear, then quit"),
        _bind("ctrl d", "end_of_input", "Delete forward; if the editor is empty, quit"),
        _bind("ctrl g", "edit_outside", "Edit the draft in $VISUAL or $EDITOR"),
        _bind("ctrl l", "redraw", "Draw the screen again"),
        _bind("ctrl z", "suspend", "Suspend to the shell"),
        _bind("f1", "show_help", "Show the commands and keys"),
    ),
    "Transcript": (
        _bind("page up", "page_up", "Scroll up a page"),
        _bind("page down", "page_down", "Scroll down a page"),
        _bind("shift up", "step_up", "Scroll up a little"),
        _bind("shift down", "step_down", "Scroll down a little"),
        _bind("ctrl end", "follow", "Go to the latest text"),
        _bind("ctrl o", "fold_output", "Unfold or fold tool calls and long texts"),
        _bind("ctrl t", "fold_thinking", "Unfold or fold thinking"),
    ),
    "Editor": (
        _bind("ctrl j, shift enter", "new_line", "Start a new line"),
        _bind("up, ctrl p", "up", "Go up a line, then to earlier messages"),
        _bind("down, ctrl n", "down", "Go down a line, then to later messages"),
        _bind("left, ctrl b", "cursor left", "Go back a character"),
        _bind("right, ctrl f", "cursor right", "Go forward a character"),
        _bind("meta b, ctrl left, meta left", "cursor word left", "Go back a word"),
        _bind("meta f, ctrl right, meta right", "cursor word right", "Go forward a word"),
        _bind("home, ctrl a", "cursor line start", "Go to the start of the line"),
        _bind("end, ctrl e", "cursor line end", "Go to the end of the line"),
        _bind("backspace, ctrl h", "erase", "Delete back; if empty, drop an attachment"),
        _bind("ctrl w", "delete space word left", "Cut back to a space"),
        _bind("meta backspace", "delete word left", "Cut the word before"),
        _bind("meta d", "delete word right", "Cut the word after"),
        _bind("ctrl u", "delete to start of line", "Cut to the start of the line"),
        _bind("ctrl k", "delete to end of line", "Cut to the end of the line"),
        _bind("ctrl y", "yank", "Insert what was cut"),
        _bind("ctrl _, ctrl -", "undo", "Undo"),
    ),
    "Completion": (
        _bind("up, ctrl p", "previous", "Choose the suggestion above"),
        _bind("down, ctrl n", "next", "Choose the suggestion below"),
        _bind("tab", "accept", "Insert the suggestion"),
        _bind("enter", "confirm", "Insert it, and run a complete command"),
        _bind("esc", "dismiss", "Close the suggestions"),
    ),
    "Approval": (
        _bind("up", "previous", "Choose the answer above"),
        _bind("down", "next", "Choose the answer below"),
        _bind("enter", "confirm", "Give the answer that is chosen or typed"),
    ),
    "Picker": (
        _bind("up, ctrl p", "previous", "Go up"),
        _bind("down, ctrl n", "next", "Go down"),
        _bind("page up", "previous_page", "Go up a page"),
        _bind("page down", "next_page", "Go down a page"),
        _bind("backspace", "erase", "Shorten the search"),
        _bind("ctrl u", "erase_all", "Clear the search"),
        _bind("enter", "confirm", "Choose"),
        _bind("esc, ctrl c", "close", "Close"),
    ),
    "Sessions picker": (
        _bind("tab, shift tab, left, right", "switch", "Switch between Chats and Background"),
        _bind("ctrl r", "mark_all_read", "Mark every session as read"),
    ),
    "Tree picker": (_bind("s", "toggle_summary", "Toggle a summary of the branch being left"),),
}

_ACTIONS = {
    (context, key): binding.action
    for context, bindings in BINDINGS.items()
    for binding in bindings
    for key in binding.keys
}


def action_of(key: str, context: str) -> str | None:
    return _ACTIONS.get((context, key))


def dispatch(key: str, context: str, handler: object) -> bool:
    """Call the handler's method for that key, if the context binds one."""
    if action := action_of(key, context):
        getattr(handler, action)()
    return action is not None


def label(key: str) -> str:
    return key.replace("meta", "alt").title().replace("Page ", "Page").replace(" ", "+")


def key_for(context: str, action: str) -> str:
    """The first key of an action, for a hint."""
    return next(label(each.keys[0]) for each in BINDINGS[context] if each.action == action)
