"""Keeping the search index up to date, in steps too short to hold up a turn's commit."""

from contextlib import closing

import orjson

from anyy.store import tree
from anyy.store.database import Db
from anyy.store.search_text import fold, searched_in, spread
from anyy.store.store import Store

BATCH_CHARACTERS = 50_000
BATCH_ENTRIES = 5_000
MERGE_PAGES = 64
BACKGROUND_MARK = "  \x02"  # a trigram, so that a search among those sessions skips the chats

Batch = dict[int, str]  # an entry's text as it is indexed; empty if there is nothing to find


async def catch_up(store: Store) -> None:
    """Index all that is committed now. Several callers may do so at once."""
    newest = store.peek(_newest_unindexed)
    while newest and (batch := await store.read(next_batch, newest)):
        await store.write(add, batch)


def _newest_unindexed(db: Db) -> int:
    return int(db.execute("SELECT max(id) FROM unindexed").get or 0)


def next_batch(db: Db, newest: int, characters: int = BATCH_CHARACTERS) -> Batch:
    batch: Batch = {}
    with closing(db.cursor()) as rows:
        for owner_kind, *row in rows.execute(
            f"""SELECT (SELECT kind FROM sessions WHERE id = session_id), {tree.COLUMNS}
                FROM unindexed CROSS JOIN entries USING (id) WHERE id <= ? LIMIT ?""",
            (newest, BATCH_ENTRIES),
        ):
            entry = tree.from_row(row)
            text = searched_in(entry)
            # The ending makes even the last character the start of a trigram.
            ending = BACKGROUND_MARK if owner_kind == "background" else "  "
            batch[entry.id] = text and spread(fold(text)) + ending
            characters -= len(text)
            if characters <= 0:
                break
    return batch


def add(db: Db, batch: Batch) -> None:
    """An entry that was indexed or deleted since the batch was read is passed over."""
    db.execute(
        """INSERT INTO search (rowid, text)
           SELECT unindexed.id, value FROM json_each(?)
           CROSS JOIN unindexed ON unindexed.id = CAST(key AS INTEGER) WHERE value != ''""",
        (orjson.dumps(batch, option=orjson.OPT_NON_STR_KEYS).decode(),),
    )
    db.execute(
        "DELETE FROM unindexed WHERE id IN (SELECT value FROM json_each(?))",
        (orjson.dumps(list(batch)).decode(),),
    )


def forget(db: Db, session_id: str) -> None:
    """Make the entries that a session owns unfindable. Their trigrams stay until `rewrite`."""
    owned = "SELECT id FROM entries WHERE session_id = ?"
    db.execute(f"DELETE FROM unindexed WHERE id IN ({owned})", (session_id,))
    db.execute(f"DELETE FROM search WHERE rowid IN ({owned})", (session_id,))


async def rewrite(store: Store) -> None:
    """Merge the whole index into one piece, which leaves out what was forgotten."""
    pages = -MERGE_PAGES  # a negative amount begins such a merge, and a positive one carries it on
    while await store.write(_merge, pages):
        pages = MERGE_PAGES


def _merge(db: Db, pages: int) -> bool:
    """False once there was nothing left to merge."""
    before = db.total_changes()
    db.execute("INSERT INTO search (search, rank) VALUES ('merge', ?)", (pages,))
    return db.total_changes() - before > 1
