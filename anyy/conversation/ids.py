"""The clock and fresh ids: the only inputs to the rules that are not values."""

import itertools
import secrets
import time


class Ids:
    def __init__(self, last_entry_id: int) -> None:
        self._entries = itertools.count(last_entry_id + 1)

    def now(self) -> float:
        return time.time()

    def entry(self) -> int:
        return next(self._entries)

    def session(self) -> str:
        """Random from the first character, so that a short prefix names one session."""
        return secrets.token_hex(8)

    def ordered(self) -> str:
        """Rising with time, so that an insert touches only the last page of its table."""
        return f"{int(self.now() * 1000):011x}{secrets.token_hex(5)}"
