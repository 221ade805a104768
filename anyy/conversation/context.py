"""The part of a branch that the model reads."""

from collections.abc import Hashable, Iterable

from anyy.conversation.entries import Entry, ToolCall, Usage


class Context:
    """What was sent once never changes, so its encoding for a provider stays good."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries: list[Entry] = []
        self.open_calls: dict[str, ToolCall] = {}
        self.call_ids: set[str] = set()
        self.encoded: dict[Hashable, list[bytes]] = {}  # for the model layer, an item an entry
        self.has_tool_media = False
        self.told: dict[str, str] = {}  # what the entries last said of each section
        self.ending: str | None = None  # of a reply that nothing has followed yet
        self._counted = 0  # how many of the entries a provider has reported the size of
        self._estimated = 0
        self._reported = 0
        self._compacted_at = 0
        self._batch_start = 0
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        if entry.reaches_model or entry.ending:
            self.ending = entry.ending
        if not entry.reaches_model:
            return
        self.told |= entry.told
        self.entries.append(entry)
        tokens = entry.tokens
        self._estimated += tokens
        if entry.compaction:
            self._compacted_at = entry.id
        # A kept reply's usage describes a request from before the compaction.
        if entry.usage and entry.usage.input and entry.id > self._compacted_at:
            self._reported = entry.usage.input + entry.usage.output
            self._counted = len(self.entries)
        elif self._reported:
            self._reported += tokens
        if entry.calls:
            self._batch_start = len(self.entries)
        for call in entry.calls:
            self.open_calls[call.id] = call
            self.call_ids.add(call.id)
        if entry.call_id:
            self.has_tool_media |= bool(entry.attachments)
            if self.open_calls.pop(entry.call_id, None) and not self.open_calls:
                self._order_results()

    def _order_results(self) -> None:
        """Calls end in any order, but many chat templates match results to calls by position."""
        start = self._batch_start
        places = {call.id: place for place, call in enumerate(self.entries[start - 1].calls)}
        self.entries[start:] = sorted(
            self.entries[start:], key=lambda result: places.get(result.call_id or "", len(places))
        )

    @property
    def last_model(self) -> str | None:
        return next((entry.model for entry in reversed(self.entries) if entry.model), None)

    def tokens(self, prompt_tokens: int) -> int:
        return max(self._reported, prompt_tokens + self._estimated)

    def counted_by(self, model: str) -> tuple[int, Usage]:
        """How many entries that model's last report covers, and the report."""
        last = self.entries[self._counted - 1] if self._counted else None
        if last and last.usage and last.model == model:
            return self._counted, last.usage
        return 0, Usage()

    def compacted(self, summary: Entry) -> "Context":
        return Context([summary, *kept_by(summary, self.entries)])

    def untried_media(self, model: str) -> list[int]:
        """The entries with images or scans that this model has not yet answered."""
        untried = []
        for entry in reversed(self.entries):
            if entry.model == model:
                break
            if any(attachment.text_hash is None for attachment in entry.attachments):
                untried.append(entry.id)
        return untried


def kept_by(summary: Entry, earlier: Iterable[Entry]) -> list[Entry]:
    assert summary.compaction
    kept_from = summary.compaction.kept_from or summary.id
    pinned = summary.compaction.pinned
    return [
        entry
        for entry in earlier
        if not entry.compaction and (entry.id >= kept_from or entry.id in pinned)
    ]
