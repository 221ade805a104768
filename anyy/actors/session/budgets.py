"""The limits that are checked before each model call."""

from collections.abc import Callable, Iterator
from functools import partial

from anyy.actors.services import Services
from anyy.actors.session.live import Live
from anyy.conversation.change import day_of
from anyy.conversation.state import SessionState
from anyy.store import spending
from anyy.store.spending import Spent


def reason_to_end(live: Live) -> str | None:
    limit = live.services.profile.settings.limits.model_calls
    if live.execution.model_calls >= limit:
        return (
            f"Ended after {limit} model calls, the limit for one turn. Continue the session, "
            "or raise `limits.model_calls`."
        )
    scopes = ["execution", "daily"]
    if live.state.is_unattended:
        scopes += ["background_execution", "background_daily"]
    return next(_reached_caps(live.services, scopes, partial(_spent, live)), None)


def would_end_alike(services: Services, scheduled: SessionState) -> bool:
    """Whether a daily cap ended this session's last run today, and would end another so too."""
    error = scheduled.last_run and scheduled.last_run.error
    if not error or day_of(scheduled.active_at) != day_of(services.ids.now()):
        return False
    services.profile.current_settings()
    scopes = ["daily", "background_daily"]
    return error in _reached_caps(services, scopes, partial(_stored_today, services))


def _reached_caps(
    services: Services, scopes: list[str], spent_in: Callable[[str], Spent]
) -> Iterator[str]:
    budgets = services.profile.settings.budgets
    for scope in scopes:
        token_cap, cost_cap = getattr(budgets, f"{scope}_tokens"), getattr(budgets, f"{scope}_cost")
        if not (token_cap or cost_cap):
            continue
        tokens, cost = spent_in(scope)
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
        stored = _stored_today(live.services, scope)
        usages = [each.usage for each in uncommitted]
    return Spent(
        stored.tokens + sum(usage.input + usage.output for usage in usages),
        stored.cost + sum(usage.cost or 0 for usage in usages),
    )


def _stored_today(services: Services, scope: str) -> Spent:
    today = day_of(services.ids.now())
    return services.store.peek(spending.of_day, today, unattended_only=scope != "daily")


def _reached(spent: str, cap: str, setting: str) -> str:
    period, way_on = ("today", "tomorrow") if "daily" in setting else ("in this turn", "to go on")
    return (
        f"Budget reached: {spent} spent {period}, and the cap is {cap}. "
        f"Raise `budgets.{setting}`, or continue the session {way_on}."
    )


def _dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.2g}"
