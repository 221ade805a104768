"""What the screen shows, built from the gateway's events."""

import time
from dataclasses import dataclass, field

from anyy.client.wire import Event
from anyy.conversation.views import Entry, Input, Question, Session, Snapshot

LIVE_OUTPUT_CHARACTERS = 8_000


@dataclass
class View:
    """One session. An entry keeps its number when older pages are added before it."""

    session: Session
    entries: list[Entry] = field(default_factory=list)
    first_number: int = 0
    older_cursor: str | None = None
    partial: str = ""
    thinking: str = ""
    output: dict[str, str] = field(default_factory=dict)  # of running calls, by call id
    progress: str = ""
    has_moved: bool = False  # the head jumped, so the entries are no longer one branch
    busy_since: float = field(default_factory=time.monotonic)

    @classmethod
    def of(cls, snapshot: Snapshot) -> "View":
        view = cls(snapshot["session"])
        view.add_older(snapshot["entries"], snapshot["next_cursor"])
        view.partial, view.thinking = snapshot["partial"], snapshot["partial_thinking"]
        return view

    @property
    def session_id(self) -> str:
        return self.session["session_id"]

    @property
    def question(self) -> Question | None:
        return self.session["question"]

    @property
    def waiting(self) -> list[Input]:
        return self.session["queue"]["steering"] + self.session["queue"]["follow_up"]

    @property
    def is_working(self) -> bool:
        return self.session["status"] not in ("idle", "needs_input")

    @property
    def is_stopped_between_replies(self) -> bool:
        """A reply that was stopped says so itself."""
        kinds = [entry["kind"] for entry in self.entries[-1:]]
        return self.session["can_continue"] and kinds in (["user"], ["tool_result"])

    @property
    def end_number(self) -> int:
        """The number that the reply under way will get."""
        return self.first_number + len(self.entries)

    def entry(self, number: int) -> Entry:
        return self.entries[number - self.first_number]

    def result_of(self, call_id: str, number: int) -> Entry | None:
        """For a call in that entry. A later reply may use the same id again."""
        for later in map(self.entry, range(number + 1, self.end_number)):
            if later.get("call_id") == call_id:
                return later
            if later["kind"] == "assistant":
                break
        return None

    def add_older(self, entries: list[Entry], cursor: str | None) -> None:
        self.entries[:0] = entries
        self.first_number -= len(entries)
        self.older_cursor = cursor

    def take_over(self, old: "View") -> bool:
        """Keep the pages and numbers of an earlier view, if this one goes on from it."""
        known = [entry["entry_id"] for entry in old.entries]
        if old.session_id != self.session_id or old.has_moved or not self.entries:
            return False
        if self.entries[0]["entry_id"] not in known:
            return False
        self.add_older(old.entries[: known.index(self.entries[0]["entry_id"])], old.older_cursor)
        self.first_number = old.first_number
        return True

    def apply(self, event: Event) -> None:
        match event["type"]:
            case "delta":
                self.partial += event["text"]
                self.progress = ""
            case "thinking":
                self.thinking += event["text"]
            case "reset":
                self.partial = self.thinking = ""
            case "progress":
                self.progress = event["text"]
            case "tool_output":
                text = self.output.get(event["call_id"], "") + event["text"]
                self.output[event["call_id"]] = text[-LIVE_OUTPUT_CHARACTERS:]
            case "entry":
                self.entries.append(event["entry"])
                if event["entry"]["kind"] == "assistant":
                    self.partial = self.thinking = ""
            case "moved":
                self.has_moved = True
            case "state":
                if not self.is_working:  # the time that an answer took is not the model's
                    self.busy_since = time.monotonic()
                if event["session"]["execution_id"] != self.session["execution_id"]:
                    self.busy_since, self.progress = time.monotonic(), ""
                    self.output.clear()
                self.session = event["session"]
