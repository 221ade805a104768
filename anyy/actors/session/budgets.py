"""The limits that are checked before each model call."""

from collections.abc import Iterator
from datetime import date

from anyy.actors.session.live import Live
from anyy.store import spending
from anyy.store.spending import Spent


def reason_to_end(live: Live) -> str | None:
    limit = live.services.profile.settings.limits.model_calls
    if live.execution.model_calls >= limit:
        return (
            f"Ended after {limit} model calls, the limit for one turn. Continue the session, "
            "or raise `limits.model_calls`."
        )
    return next(_reached_caps(live), None)


def _reached_caps(live: Live) -> Iterator[str]:
    budgets = live.services.profile.settings.budgets
    scopes = ["execution", "daily"]
    if live.state.is_unattended:
        scopes += ["background_execution", "background_daily"]
    for scope in scopes:
        token_cap, cost_cap = getattr(budgets, f"{scope}_tokens"), getattr(budgets, f"{scope}_cost")
        if not (token_cap or cost_cap):
            continue
        tokens, cost = _spent(live, scope)
        if token_cap and tokens >= token_cap:
            yield _reached(f"{tokens:,} tokens", f"{token_cap:,}", f"{scope}_tokens")
        if cost_cap and cost >= cost_cap:
            yield _reached(_dollars(cost), _dollars(cost_cap), f"{scope}_cost")


def _spent(live: Live, scope: str) -> Spent:
    """What is on disk, and the reply that this very step is about to commit."""
    store, uncommitted = live.services.store, live.conversation.change.spending
    if scope.endswith("execution"):
        account = live.conversation.account
        stored = store.peek(spending.of_execution, account)
        usages = [each.usage for each in uncommitted if each.account == account]
    else:
        today = date.fromtimestamp(live.services.ids.now()).isoformat()
        stored = store.peek(spending.of_day, today, unattended_only=scope != "daily")
        usages = [each.usage for each in uncommitted]
    return Spent(
        stored.tokens + sum(usage.input + usage.output for usage in usages),
        stored.cost + sum(usage.cost or 0 for usage in usages),
    )


def _reached(spent: str, cap: str, setting: str) -> str:
    period, way_on = ("today", "tomorrow") if "daily" in setting else ("in this turn", "to go on")
    return (
        f"Budget reached: {spent} spent {period}, and the cap is {cap}. "
        f"Raise `budgets.{setting}`, or continue the session {way_on}."
    )


def _dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.2g}"
