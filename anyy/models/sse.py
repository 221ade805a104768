"""Split a stream of server-sent events, a network read at a time."""

from anyy.conversation.limits import MB
from anyy.conversation.replies import ModelError

MAX_EVENT_BYTES = 32 * MB
BOM = b"\xef\xbb\xbf"
IGNORED_FIELDS = (b":", b"event:", b"id:", b"retry:")


class EventSplitter:
    def __init__(self) -> None:
        self._unfinished: list[bytes] = []
        self._size = 0
        self._ended_in_return = False

    def feed(self, chunk: bytes) -> list[bytes]:
        """The data of each event that this read completes."""
        if self._ended_in_return:
            chunk = chunk.removeprefix(b"\n")
        self._ended_in_return = chunk.endswith(b"\r")
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if self._unfinished:
            if b"\n\n" not in self._unfinished[-1][-1:] + chunk:
                self._keep(chunk)
                return []
            chunk = b"".join([*self._unfinished, chunk])
            self._unfinished, self._size = [], 0
        *events, rest = chunk.split(b"\n\n")
        if rest:
            self._keep(rest)
        if chunk.startswith(b"event:"):  # the data says its own type, so the names are dropped
            events = [
                each.partition(b"\n")[2] if each[:6] == b"event:" else each for each in events
            ]
        return [
            data
            for event in events
            if (data := event[6:] if event[:6] == b"data: " and 10 not in event else _data(event))
        ]

    def finish(self) -> list[bytes]:
        """What the stream ended in without a blank line."""
        return self.feed(b"\n\n\n")

    def _keep(self, part: bytes) -> None:
        self._size += len(part)
        if self._size > MAX_EVENT_BYTES:
            raise ModelError("request", f"sent an event of over {MAX_EVENT_BYTES // MB} MB.")
        if part:
            self._unfinished.append(part)


def _data(event: bytes) -> bytes:
    """Lines with no field name count as data: Gemini sends its errors that way."""
    lines = event.removeprefix(BOM).split(b"\n")
    return b"\n".join(
        line.removeprefix(b"data:").removeprefix(b" ")
        for line in lines
        if line and not line.startswith(IGNORED_FIELDS)
    )
