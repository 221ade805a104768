from typing import Annotated

from anyy.profile.settings.section import Section, about


class LimitSettings(Section, frozen=True):
    """What ends a runaway execution."""

    model_calls: Annotated[int, about("Model calls in one execution.", ge=1)] = 200
    repeated_calls: Annotated[int, about("Identical tool batches in a row.", ge=1)] = 5
    delegation_depth: Annotated[int, about("Levels of helpers under one session.", ge=0)] = 2
    children: Annotated[int, about("Helpers in one execution, at all levels.", ge=1)] = 50
    children_at_once: Annotated[int, about("Helpers of one session at work at once.", ge=1)] = 8


class BudgetSettings(Section, frozen=True):
    """Caps checked before each model call, delegated work included. 0 means no cap."""

    execution_tokens: Annotated[int, about("Tokens in one execution.", ge=0)] = 0
    execution_cost: Annotated[float, about("US dollars in one execution.", ge=0)] = 0
    daily_tokens: Annotated[int, about("Tokens in one day.", ge=0)] = 0
    daily_cost: Annotated[float, about("US dollars in one day.", ge=0)] = 0
    background_execution_tokens: Annotated[
        int, about("Tokens in one unattended execution.", ge=0)
    ] = 1_000_000
    background_execution_cost: Annotated[
        float, about("US dollars in one unattended execution.", ge=0)
    ] = 2.0
    background_daily_tokens: Annotated[
        int, about("Tokens of unattended work in one day.", ge=0)
    ] = 20_000_000
    background_daily_cost: Annotated[
        float, about("US dollars of unattended work in one day.", ge=0)
    ] = 10.0
