"""Reading the entry tree. Ids rise along every path, and a path is a few unbranched lines."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import Any

import msgspec
from msgspec.structs import replace

from anyy.conversation import limits, present, views
from anyy.conversation.context import Context, kept_by
from anyy.conversation.entries import Entry
from anyy.conversation.errors import NotFound
from anyy.conversation.state import SessionState
from anyy.store.database import Db

COLUMNS = "id, parent_id, line, body, text"
MAX_ID = 2**63 - 1
BATCH = 64

Page = tuple[list[views.Entry], str | None]

_decode = msgspec.json.Decoder(Entry).decode


def from_row(row: Sequence[Any]) -> Entry:
    entry_id, parent_id, line, body, text = row
    return replace(_decode(body), id=entry_id, parent_id=parent_id, line=line, text=text)


def last_id(db: Db) -> int:
    """Counts deleted entries too, so that no id is used twice."""
    return int(
        db.execute(
            """SELECT max(coalesce((SELECT max(id) FROM entries), 0),
                          coalesce((SELECT value FROM meta WHERE name = 'last_entry_id'), 0))"""
        ).get
    )


def ancestors(db: Db, entry_id: int | None) -> Iterator[Entry]:
    """The entry, then its parent, and so on to the root."""
    while entry_id is not None:
        rows = db.execute(
            f"""WITH RECURSIVE path AS (
                    SELECT {COLUMNS} FROM entries WHERE id = ?
                    UNION ALL
                    SELECT e.id, e.parent_id, e.line, e.body, e.text
                    FROM entries e JOIN path ON e.id = path.parent_id LIMIT {BATCH}
                ) SELECT * FROM path""",
            (entry_id,),
        ).fetchall()
        yield from map(from_row, rows)
        entry_id = rows[-1][1] if rows else None  # type: ignore[assignment]


def path_lines(db: Db, entry_id: int | None) -> dict[int, int]:
    """The path to an entry: for each line on it, the last id that the path includes."""
    return dict(
        db.execute(
            """WITH RECURSIVE path (line, last) AS (
                   SELECT line, id FROM entries WHERE id = ?
                   UNION ALL
                   SELECT parent.line, parent.id FROM path
                   JOIN entries first ON first.id = path.line
                   JOIN entries parent ON parent.id = first.parent_id
               ) SELECT * FROM path""",
            (entry_id,),
        )
    )


def is_on(path: dict[int, int], line: int, entry_id: int) -> bool:
    return entry_id <= path.get(line, 0)


def entry_of(db: Db, state: SessionState, entry_id: str) -> Entry:
    """An entry of this session's tree, by the id that a client knows."""
    number = int(entry_id) if entry_id.isdecimal() and len(entry_id) < 19 else 0
    row = db.execute(f"SELECT session_id, {COLUMNS} FROM entries WHERE id = ?", (number,)).get
    if row:
        entry = from_row(row[1:])
        if row[0] == state.id or is_on(path_lines(db, state.base_id), entry.line, entry.id):
            return entry
    raise NotFound(f"This session has no entry {entry_id[:80]!r}. See `session.tree`.")


def around(db: Db, entry_id: int) -> list[Entry]:
    """An entry of any session, between the one before it and the first that follows it."""
    if not (0 < entry_id < MAX_ID and (found := list(islice(ancestors(db, entry_id), 2)))):
        raise NotFound(f"There is no entry {entry_id}. Search again.")
    child_id = db.execute(
        """SELECT id FROM entries WHERE id > ?1 AND parent_id = ?1
           AND session_id = (SELECT session_id FROM entries WHERE id = ?1) LIMIT 1""",
        (entry_id,),
    ).get
    return [*reversed(found), *islice(ancestors(db, child_id), 1)]


def context(db: Db, head_id: int | None) -> Context:
    """Read the branch back only as far as its last compaction needs."""
    newer: list[Entry] = []
    walk = ancestors(db, head_id)
    for entry in walk:
        if compaction := entry.compaction:
            oldest = compaction.kept_from or entry.id
            kept = list(takewhile(lambda each: each.id >= oldest, walk))  # noqa: B023
            pinned = [next(ancestors(db, pinned_id)) for pinned_id in compaction.pinned]
            return Context([entry, *kept_by(entry, pinned + kept[::-1]), *reversed(newer)])
        newer.append(entry)
    return Context(reversed(newer))


def last_batch(db: Db, head_id: int | None) -> Context:
    """Just enough of a branch to tell which tool calls are open at its head."""
    tail = []
    for entry in ancestors(db, head_id):
        tail.append(entry)
        if entry.reaches_model and entry.kind != "tool_result":
            break
    return Context(reversed(tail))


def left_behind(db: Db, head_id: int | None, new_head_id: int | None) -> list[Entry]:
    """What the model now reads that the new branch lacks."""
    shared = path_lines(db, new_head_id)
    return [each for each in context(db, head_id).entries if not is_on(shared, each.line, each.id)]


def history(db: Db, state: SessionState, cursor: str | None, limit: int) -> Page:
    start = entry_of(db, state, cursor).id if cursor else state.head_id
    return _page(db, state, ancestors(db, start), limit)


def whole_tree(db: Db, state: SessionState, cursor: str | None, limit: int) -> Page:
    start = entry_of(db, state, cursor).id if cursor else MAX_ID
    base = state.base_id or 0
    own = db.execute(
        f"""SELECT {COLUMNS} FROM entries WHERE session_id = ? AND id > ? AND id <= ?
            ORDER BY id DESC LIMIT ?""",
        (state.id, base, start, limit + 1),
    ).fetchall()
    return _page(db, state, chain(map(from_row, own), ancestors(db, min(start, base))), limit)


def _page(db: Db, state: SessionState, newest_first: Iterable[Entry], limit: int) -> Page:
    entries: list[Entry] = []
    size, next_cursor = 0, None
    for entry in newest_first:
        # Counted at four bytes a character, the most that UTF-8 takes.
        size += 4 * (len(entry.text) + len(entry.thinking) + len(entry.diff or ""))
        size += sum(4 * len(call.arguments) for call in entry.calls)
        if len(entries) == limit or (entries and size > limits.PAGE_BYTES):
            next_cursor = str(entry.id)
            break
        entries.append(entry)
    if not entries:
        return [], None
    labels = dict(
        db.execute(
            "SELECT entry_id, label FROM labels WHERE session_id = ? AND entry_id BETWEEN ? AND ?",
            (state.id, entries[-1].id, entries[0].id),
        )
    )
    return [present.entry(entry, labels.get(entry.id)) for entry in reversed(entries)], next_cursor


def labels_on_path(db: Db, session_id: str, head_id: int | None) -> dict[int, str | None]:
    path = path_lines(db, head_id)
    rows = db.execute(
        """SELECT entry_id, line, label FROM labels JOIN entries ON entries.id = entry_id
           WHERE labels.session_id = ?""",
        (session_id,),
    )
    return {entry_id: label for entry_id, line, label in rows if is_on(path, line, entry_id)}
