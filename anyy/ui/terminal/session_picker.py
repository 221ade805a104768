"""/sessions: chats and background work, in pages or by search."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from anyy.client import calls
from anyy.conversation.views import Session
from anyy.ui.lines import Line
from anyy.ui.terminal.chat import Chat
from anyy.ui.terminal.keys import key_for
from anyy.ui.terminal.picker import PAGE_ROWS, Choice, Picker
from anyy.ui.text import one_line

TABS = {"chat": "Chats", "background": "Background"}
STATUSES = {"idle": "", "needs_input": "needs an answer"}
CONTEXT_CHARACTERS = 12
UNITS = (("y", 365 * 86_400), ("d", 86_400), ("h", 3_600), ("m", 60))


class SessionPicker(Picker):
    context = "Sessions picker"

    def __init__(self, chat: Chat, choose: Callable[[str], None]) -> None:
        super().__init__("Sessions", choose)
        self._chat = chat
        self._show(chat.arrival["kind"] if chat.arrival else "chat")

    @property
    def choices(self) -> Sequence[Choice]:
        """Titles that match, then sessions whose text does."""
        titled = {each.value: each for each in super().choices}
        return [*titled.values(), *(hit for hit in self._hits if hit.value not in titled)]

    def heading(self) -> Line:
        line: Line = []
        for kind, name in TABS.items():
            line += [("heading" if kind == self._kind else "faint", name), ("rule", " │ ")]
        unread = len(self._chat.unread)
        return [*line[:-1], ("warning", f" ● {unread}" if unread else "")]

    def hint(self) -> str:
        read = f" · {key_for(self.context, 'mark_all_read')} mark read" if self._chat.unread else ""
        return f"↑↓ move · Tab switch list · Enter open · Esc close{read}"

    def switch(self) -> None:
        self._show("background" if self._kind == "chat" else "chat")

    def mark_all_read(self) -> None:
        async def mark() -> None:
            for session_id in list(self._chat.unread):
                await self._chat.mark_read(session_id)
            self._show(self._kind)

        self._chat.spawn(mark())

    def search(self, query: str) -> None:
        super().search(query)
        self._hits: list[Choice] = []
        if query.strip():
            self._chat.spawn(self._find(self._kind, query))

    def move(self, step: int) -> None:
        super().move(step)
        if self._cursor and not self.is_loading and self.index + PAGE_ROWS >= len(self._offered):
            self._load()

    def _show(self, kind: str) -> None:
        self._kind, self._offered = kind, []
        self._cursor: str | None = None
        self._load()
        self.search(self.query)

    def _load(self) -> None:
        async def load(kind: str, earlier: Sequence[Choice]) -> None:
            page = await self._chat.link.send(calls.list_sessions(kind, self._cursor))
            if earlier is self._offered:
                used = (each for each in page["sessions"] if each["head_id"] or each["title"])
                self._offered = [*earlier, *map(self._choice, used)]
                self._cursor, self.is_loading = page["next_cursor"], False
                self.move(0)

        self.is_loading = True
        self._chat.spawn(load(self._kind, self._offered))

    async def _find(self, kind: str, query: str) -> None:
        found = await self._chat.link.call("session.search", query=query, kind=kind, limit=50)
        if (kind, query) == (self._kind, self.query):
            best = {hit["session_id"]: hit for hit in reversed(found["hits"])}
            self._hits = [
                Choice(hit["session_id"], f"  {hit['title']}", _near(query, hit["snippet"]))
                for hit in found["hits"]
                if best[hit["session_id"]] is hit
            ]

    def _choice(self, session: Session) -> Choice:
        facts = [
            _age(session["active_at"]),
            "" if session["cwd"] == self._chat.view.session["cwd"] else Path(session["cwd"]).name,
            STATUSES.get(session["status"], "working"),
            "unread" if session["unread"] else "",
            "this one" if session["session_id"] == self._chat.view.session_id else "",
        ]
        is_marked = session["unread"] or session["question"]
        return Choice(
            session["session_id"],
            f"{'●' if is_marked else ' '} {session['title'] or 'Untitled'}",
            " · ".join(filter(None, facts)),
            "warning" if is_marked else "",
        )


def _near(query: str, snippet: str) -> str:
    """From just before the match, since the end of a row may be cut."""
    start = snippet.lower().find(query.lower().split()[0]) - CONTEXT_CHARACTERS
    return one_line(f"…{snippet[start:]}" if start > 0 else snippet)


def _age(moment: float) -> str:
    seconds = time.time() - moment
    return next(
        (f"{seconds // size:.0f}{unit} ago" for unit, size in UNITS if seconds >= size), "now"
    )
