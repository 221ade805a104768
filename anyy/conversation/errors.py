"""Errors written for the user: each names a cause and, where there is one, the next step."""

from typing import Any


class AnyyError(Exception):
    kind = "failed"

    def __init__(self, message: str, **data: Any) -> None:
        super().__init__(message)
        self.data = data


class Invalid(AnyyError):
    kind = "invalid"


class NotFound(AnyyError):
    kind = "not_found"


class Conflict(AnyyError):
    kind = "conflict"


class TooLarge(AnyyError):
    kind = "too_large"


class Failed(AnyyError):
    kind = "failed"


BY_KIND = {error.kind: error for error in (Invalid, NotFound, Conflict, TooLarge, Failed)}
