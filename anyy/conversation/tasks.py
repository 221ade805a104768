"""The user's to-do list. It has nothing to do with a session's goal."""

from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from anyy.conversation.errors import Invalid, TooLarge
from anyy.conversation.timing import iso

TEXT_CHARACTERS = 10_000
DAYS_AHEAD = {"today": 0, "tomorrow": 1}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


class Task(NamedTuple):
    task_id: int
    text: str
    due: str | None
    created_at: float
    done_at: float | None

    def is_overdue(self, now: float) -> bool:
        """A date without a time lasts its whole day."""
        if self.due is None or self.done_at is not None:
            return False
        return self.due < datetime.fromtimestamp(now).isoformat()[: len(self.due)]


def checked_text(text: str) -> str:
    if len(text) > TEXT_CHARACTERS:
        raise TooLarge(f"A task takes up to {TEXT_CHARACTERS:,} characters. Shorten it.")
    if not text.strip():
        raise Invalid("The task is empty. Write what is to be done.")
    return text.strip()


def checked_due(text: str, now: float) -> str | None:
    """In the stored form. A weekday is the next one after today."""
    word, today = text.strip().lower(), date.fromtimestamp(now)
    if word in ("", "none"):
        return None
    coming_week = [today + timedelta(days) for days in range(1, 8)]
    for day in coming_week:
        if word in (WEEKDAYS[day.weekday()], WEEKDAYS[day.weekday()][:3]):
            return day.isoformat()
    if word in DAYS_AHEAD:
        return (today + timedelta(DAYS_AHEAD[word])).isoformat()
    with suppress(ValueError):
        return date.fromisoformat(word).isoformat()
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(iso(word))
        local = moment.astimezone().replace(tzinfo=None) if moment.tzinfo else moment
        return local.isoformat(timespec="minutes")
    raise Invalid(
        f"{text[:80]!r} is not a due date. Write 2030-01-31, 2030-01-31 08:30, today, tomorrow, "
        "a weekday or none."
    )
