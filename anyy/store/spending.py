"""What has been spent, for budgets."""

from typing import NamedTuple

from anyy.store.database import Db


class Spent(NamedTuple):
    tokens: int = 0
    cost: float = 0


def of_execution(db: Db, account: str) -> Spent:
    return Spent(
        *db.execute("SELECT tokens, cost FROM executions WHERE id = ?", (account,)).get or ()
    )


def of_day(db: Db, day: str, *, unattended_only: bool) -> Spent:
    tokens, cost = db.execute(
        "SELECT total(tokens), total(cost) FROM daily_spending WHERE day = ? AND unattended >= ?",
        (day, unattended_only),
    ).get
    return Spent(int(tokens), cost)
