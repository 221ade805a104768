"""What the models were used for, and what it cost."""

from datetime import date, timedelta
from typing import Annotated, Any

from msgspec import Meta

from anyy.actors.requests import Parameters
from anyy.gateway.connection import Connection
from anyy.gateway.methods import method
from anyy.store import usage


class ListUsage(Parameters, frozen=True):
    days: Annotated[int, Meta(ge=1, le=36_500)] = 30
    by: tuple[usage.Grouping, ...] = ("day", "model")


@method(
    "usage.list",
    "{rows: [{day?, model?, session_id?, title?, replies, input, output, cached, cost, "
    "known_cost, unpriced}]}",
)
async def list_usage(connection: Connection, params: ListUsage) -> Any:
    """Tokens and US dollars in the last `days`, today included. `input` includes `cached`.
    `cost` is null if any reply is `unpriced`; `known_cost` is that of the others."""
    services = connection.gateway.services
    since = date.fromtimestamp(services.ids.now()) - timedelta(days=params.days - 1)
    return {"rows": await services.store.read(usage.totals, since.isoformat(), params.by)}
