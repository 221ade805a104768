"""Tokens and cost, added up."""

from collections.abc import Sequence
from typing import Any, Literal

from anyy.store.database import Db
from anyy.store.deletion import DELETED

Grouping = Literal["day", "model", "session"]

COLUMNS: dict[Grouping, str] = {"day": "day", "model": "model", "session": "session_id"}
SUMS = ("replies", "input", "output", "cached", "unpriced", "cost")


def totals(db: Db, since_day: str, by: Sequence[Grouping]) -> list[dict[str, Any]]:
    """The latest day first, and then the most tokens."""
    groups = [column for grouping, column in COLUMNS.items() if grouping in by]
    found = db.execute(
        f"""SELECT {", ".join([*groups, *(f"sum({name})" for name in SUMS)])}
            FROM usage WHERE day >= ?
            GROUP BY {", ".join(groups) or "NULL"}
            ORDER BY {"day DESC," if "day" in by else ""} sum(input + output) DESC""",
        (since_day,),
    ).fetchall()
    rows: list[dict[str, Any]] = [dict(zip([*groups, *SUMS], row, strict=True)) for row in found]
    for row in rows:
        row["known_cost"] = row["cost"]
        if row["unpriced"]:
            row["cost"] = None
        if "session" in by:
            row["title"] = _title(db, row["session_id"])
            row["session_id"] = row["session_id"] or None
    return rows


def _title(db: Db, session_id: str) -> str:
    if session_id == DELETED:
        return "(deleted sessions)"
    query = "SELECT state ->> 'title' FROM sessions WHERE id = ?"
    return db.execute(query, (session_id,)).get or ""
