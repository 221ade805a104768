"""The limits that are checked before each model call."""

from collections.abc import Iterator
from datetime import date

from anyy.actors.session.live import Live
from anyy.store import spending


def reason_to_end(live: Live) -> str | None:
    limit = live.services.profile.settings.limits.model_calls
    if live.execution.model_calls >= limit:
        return (
            f"Ended after {limit} model calls, the limit for one turn. Continue the session, "
            "or raise `limits.model_calls`."
        )
    return next(_exceeded_caps(live), None)


def _exceeded_caps(live: Live) -> Iterator[str]:
    budgets, store = live.services.profile.settings.budgets, live.services.store
    scopes = ["execution", "daily"]
    if live.state.is_unattended:
        scopes += ["background_execution", "background_daily"]
    for scope in scopes:
        token_cap, cost_cap = getattr(budgets, f"{scope}_tokens"), getattr(budgets, f"{scope}_cost")
        if not (token_cap or cost_cap):
            continue
        account = live.conversation.account
        uncommitted = live.conversation.change.spending
        if scope.endswith("execution"):
            tokens, cost = store.peek(spending.of_execution, account)
            uncommitted = [each for each in uncommitted if each.account == account]
        else:
            today = date.fromtimestamp(live.services.ids.now()).isoformat()
            tokens, cost = store.peek(spending.of_day, today, unattended_only=scope != "daily")
        tokens += sum(each.usage.input + each.usage.output for each in uncommitted)
        cost += sum(each.usage.cost or 0 for each in uncommitted)
        if token_cap and tokens >= token_cap:
            yield _reached(f"{tokens:,} tokens", f"{token_cap:,}", f"{scope}_tokens")
        if cost_cap and cost >= cost_cap:
            yield _reached(f"${cost:.2f}", f"${cost_cap:.2f}", f"{scope}_cost")


def _reached(spent: str, cap: str, setting: str) -> str:
    return (
        f"Budget reached: {spent} spent, and the cap is {cap}. Raise `budgets.{setting}` to go on."
    )
