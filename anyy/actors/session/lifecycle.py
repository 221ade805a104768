"""What the directory and a session say to each other."""

from typing import NamedTuple


class Retire:
    """Stop, if there is nothing to do."""


class Shutdown:
    """End the work in hand without a commit, which leaves it to be recovered."""


class Crashed(NamedTuple):
    session_id: str
    in_a_row: int
    cut_off_at: float
