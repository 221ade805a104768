"""Finding entries. The index names those that hold a query's trigrams, and their text decides."""

from collections.abc import Container, Iterable, Iterator
from contextlib import closing, suppress
from typing import TypedDict

from anyy.conversation.errors import Failed, Invalid
from anyy.conversation.state import SessionKind
from anyy.store import search_index, tree
from anyy.store.database import Db
from anyy.store.search_text import fold, searched_in, snippet, spread
from anyy.store.store import Store

SNIPPET_CHARACTERS = 160
SHORT_WORDS_LOOKED_UP = 8


class Hit(TypedDict):
    session_id: str
    entry_id: str
    snippet: str
    title: str
    kind: SessionKind
    entry_kind: str
    created_at: int


async def find(
    store: Store,
    query: str,
    limit: int,
    *,
    kind: SessionKind | None = None,
    length: int = SNIPPET_CHARACTERS,
    skip: Container[int] = (),
) -> list[Hit]:
    """The newest entries that hold every word of the query, each anywhere in their text."""
    words = sorted(dict.fromkeys(fold(query).split()), key=len, reverse=True)
    if not words:
        raise Invalid("The query is empty. Give the words to look for.")
    with suppress(Failed):  # on a full disk, what is not indexed is read through
        await search_index.catch_up(store)
    return await store.read(_hits, words, limit, kind, length, skip)


def _hits(
    db: Db,
    words: list[str],
    limit: int,
    kind: SessionKind | None,
    length: int,
    skip: Container[int],
) -> list[Hit]:
    hits: list[Hit] = []
    with closing(db.cursor()) as candidates:
        for (entry_id,) in candidates.execute(
            "SELECT rowid FROM search(?) UNION ALL SELECT id FROM unindexed ORDER BY 1 DESC",
            (_expression(db, [spread(word) for word in words], kind),),
        ):
            text = "" if entry_id in skip else _text_of(db, entry_id, kind)
            folded = fold(text)
            if all(word in folded for word in words):
                hits.append(_hit(db, entry_id, snippet(text, folded.index(words[0]), length)))
                if len(hits) == limit:
                    break
    return hits


def _text_of(db: Db, entry_id: int, kind: SessionKind | None) -> str:
    """Empty if its session is of another kind."""
    row = db.execute(
        f"""SELECT {tree.COLUMNS} FROM entries WHERE id = ?1
            AND (?2 IS NULL OR ?2 = (SELECT kind FROM sessions WHERE id = session_id))""",
        (entry_id, kind),
    ).get
    return searched_in(tree.from_row(row)) if row else ""


def _hit(db: Db, entry_id: int, excerpt: str) -> Hit:
    session_id, title, kind, entry_kind, created_at = db.execute(
        """SELECT session_id, state ->> 'title', sessions.kind, entries.kind, body ->> 'created_at'
           FROM entries JOIN sessions ON sessions.id = session_id WHERE entries.id = ?""",
        (entry_id,),
    ).get
    return {
        "session_id": session_id,
        "entry_id": str(entry_id),
        "snippet": excerpt,
        "title": title or "",
        "kind": kind,
        "entry_kind": entry_kind,
        "created_at": created_at,
    }


def _expression(db: Db, words: list[str], kind: SessionKind | None) -> str:
    """An FTS5 query that every match satisfies. All that the user typed is inside quotes."""
    trigrams = {word[start : start + 3] for word in words for start in range(len(word) - 2)}
    # A single letter starts very many trigrams and rules out little, so it is the last resort.
    short = [word for word in words if len(word) < 3 and not (len(word) == 1 and word.isalpha())]
    if not (trigrams or short):
        short = words[:1]
    if kind == "background":
        trigrams.add(search_index.BACKGROUND_MARK)
    alternatives = (
        f"({_joined('OR', [word, *_trigrams_from(db, word)])})"
        for word in short[:SHORT_WORDS_LOOKED_UP]
    )
    return " AND ".join(filter(None, [_joined("AND", trigrams), *alternatives]))


def _joined(operator: str, texts: Iterable[str]) -> str:
    return f" {operator} ".join('"' + text.replace('"', '""') + '"' for text in texts)


def _trigrams_from(db: Db, start: str) -> Iterator[str]:
    """The indexed trigrams that start so. One seek for each is quicker than a scan."""
    first_from = "SELECT term FROM search_trigrams WHERE term >= ? LIMIT 1"
    trigram = db.execute(first_from, (start,)).get
    while trigram and trigram.startswith(start):
        yield trigram
        trigram = db.execute(first_from, (trigram + "\x01",)).get
