"""Prices and windows from genai-prices, which is large, so is loaded only for those it covers."""

import asyncio
from collections.abc import Collection

from anyy.conversation.entries import Usage


async def windows(provider_id: str, models: Collection[str]) -> dict[str, int | None]:
    """The window of each model that the library knows. After this, `cost` does not block."""
    return await asyncio.to_thread(_windows, provider_id, models)


def cost(provider_id: str, model: str, usage: Usage) -> float | None:
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cached,
        cache_write_tokens=usage.cache_written,
    )
    try:
        total = genai_prices.calc_price(counts, model, provider_id=provider_id).total_price
    except (LookupError, ValueError):
        return None
    return float(total) or None  # the library also lists models for which it has no price


def _windows(provider_id: str, models: Collection[str]) -> dict[str, int | None]:
    from genai_prices.data_snapshot import get_snapshot

    found = {}
    for model in models:
        try:
            _, known = get_snapshot().find_provider_model(model, None, provider_id, None)
        except LookupError:
            continue
        found[model] = known.context_window
    return found
