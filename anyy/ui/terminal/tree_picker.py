"""/tree: every branch of a session."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from anyy.client import calls
from anyy.conversation.views import Entry
from anyy.ui.lines import Line
from anyy.ui.terminal.chat import Chat
from anyy.ui.terminal.picker import PAGE_ROWS, Choice, Picker
from anyy.ui.text import as_typed, one_line

PAGE_ENTRIES = 200
SPEAKERS = {"user": "you", "assistant": "anyy", "summary": "summary", "model": "model"}


class TreePicker(Picker):
    context = "Tree picker"

    def __init__(self, chat: Chat, navigate: Callable[[str, bool], None]) -> None:
        super().__init__("Tree", lambda entry_id: navigate(entry_id, self._summarises), rows=16)
        self._chat = chat
        self._summarises = False
        self._entries: list[Entry] = []
        self._cursor: str | None = None
        chat.spawn(self._load())

    def prompt(self) -> Line:
        setting = ("good strong", "on") if self._summarises else ("strong", "off")
        return [("faint", "Summarise the branch being left: "), setting]

    def hint(self) -> str:
        return "↑↓ move · Enter go there · s summary · Esc close"

    def toggle_summary(self) -> None:
        self._summarises = not self._summarises

    def search(self, query: str) -> None:
        """A tree with rows left out would mislead."""

    def move(self, step: int) -> None:
        super().move(step)
        if self._cursor and not self.is_loading and self.index < PAGE_ROWS:
            self.is_loading = True
            self._chat.spawn(self._load())

    async def _load(self) -> None:
        view = self._chat.view
        page = await self._chat.link.send(calls.tree(view.session_id, self._cursor, PAGE_ENTRIES))
        self._entries[:0], self._cursor = page["entries"], page["next_cursor"]
        head_id = view.session["head_id"]
        current = self.choices[self.index].value if self.choices else head_id
        self.offer(list(_choices(self._entries, head_id)), current)


def _choices(entries: list[Entry], head_id: str | None) -> Iterator[Choice]:
    """Depth first, indented only where the conversation branches."""
    parents = {entry["entry_id"]: entry["parent_id"] for entry in entries}
    children: dict[str | None, list[Entry]] = defaultdict(list)
    for entry in entries:
        children[entry["parent_id"] if entry["parent_id"] in parents else None].append(entry)
    branch, step = set(), head_id
    while step in parents:
        branch.add(step)
        step = parents[step]

    stack = _forks(children[None], "")
    while stack:
        entry, lead, trail = stack.pop()
        entry_id, below = entry["entry_id"], children[entry["entry_id"]]
        is_talk = entry["kind"] in ("user", "assistant", "summary") and "calls" not in entry
        if is_talk or lead != trail or len(below) != 1 or entry_id == head_id:
            speaker = SPEAKERS.get(entry["kind"]) or entry.get("tool", entry["kind"])
            called = " ".join(call["name"] for call in entry.get("calls", ()))
            said = as_typed(entry["text"][:300]) or called
            facts = [entry["label"], "you are here" if entry_id == head_id else ""]
            style = "faint" if entry_id not in branch else "accent" if speaker == "you" else ""
            label = f"{lead}{speaker}: {one_line(said)}"
            yield Choice(entry_id, label, " · ".join(filter(None, facts)), style)
        stack += _forks(below, trail)


def _forks(siblings: list[Entry], trail: str) -> list[tuple[Entry, str, str]]:
    """Last first, each with what goes before its own row and before the rows under it."""
    if len(siblings) < 2:
        return [(entry, trail, trail) for entry in siblings]
    *others, last = siblings
    earlier = [(entry, f"{trail}├─ ", f"{trail}│  ") for entry in reversed(others)]
    return [(last, f"{trail}╰─ ", f"{trail}   "), *earlier]
