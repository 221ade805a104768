"""When a schedule fires. All instants are Unix times."""

import re
from contextlib import suppress
from datetime import datetime, time, timedelta, tzinfo
from difflib import get_close_matches
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from anyy.conversation.entries import Value
from anyy.conversation.errors import Invalid

DAY_S = 86_400
LATEST_YEAR = 2999
CRON_ALIASES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


class Cron(Value, frozen=True, tag="cron"):
    expression: str
    timezone: str

    def first(self, now: float) -> float | None:
        times = CronSim(self.expression, datetime.fromtimestamp(now, ZoneInfo(self.timezone)))
        # In the hour that autumn repeats, cronsim offers times from its first pass.
        return next((at for each in times if (at := each.timestamp()) > now), None)

    def following(self, due_at: float, now: float) -> float | None:
        return self.first(now)

    def in_words(self) -> str:
        return CronSim(self.expression, datetime(1970, 1, 1)).explain()

    def __str__(self) -> str:
        return f"{self.expression} ({self.timezone})"


class Every(Value, frozen=True, tag="every"):
    seconds: float

    def first(self, now: float) -> float:
        return now + self.seconds

    def following(self, due_at: float, now: float) -> float:
        """A late firing does not shift the ones after it."""
        return due_at + self.seconds * ((now - due_at) // self.seconds + 1)

    def __str__(self) -> str:
        for size, unit in ((DAY_S, "d"), (3_600, "h"), (60, "min")):
            if self.seconds % size == 0:
                return f"every {self.seconds / size:.0f} {unit}"
        return f"every {self.seconds:.10g} s"


class Once(Value, frozen=True, tag="once"):
    at: float

    def first(self, now: float) -> float:
        return self.at

    def following(self, due_at: float, now: float) -> None:
        return None

    def __str__(self) -> str:
        return f"once, at {local_time(self.at)}"


Timing = Cron | Every | Once


def cron(expression: str, timezone: str, now: float) -> Cron:
    words = " ".join(expression.split())
    timing = Cron(CRON_ALIASES.get(words.lower(), words), zone(timezone).key)
    try:
        first = timing.first(now)
    except CronSimError as error:
        raise Invalid(
            f"Cannot read the cron expression {words[:80]!r}: {str(error).lower()}. Write minute, "
            "hour, day, month and weekday, as in `30 8 * * mon-fri`."
        ) from None
    if first is None:
        raise Invalid(f"The cron expression {words[:80]!r} matches no date. Correct its days.")
    return timing


def once(text: str, timezone: tzinfo | None, now: float) -> Once:
    """A time of day alone means its next coming."""
    with suppress(ValueError):
        if re.fullmatch(r"\d\d:\d\d", written := iso(text)):
            today = datetime.fromtimestamp(now, timezone).date()
            first = datetime.combine(today, time.fromisoformat(written), timezone)
            return Once((first if first.timestamp() > now else first + timedelta(1)).timestamp())
    return Once(instant(text, timezone))


def iso(typed: str) -> str:
    """People leave out an hour's leading zero, and the capitals."""
    return re.sub(r"(^|[T ])(\d:)", r"\g<1>0\2", typed.strip().upper())


def instant(text: str, timezone: tzinfo | None = None) -> float:
    """A time without an offset is in `timezone`, or else in the machine's."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(iso(text))
        if 1970 <= moment.year <= LATEST_YEAR:
            return moment.replace(tzinfo=moment.tzinfo or timezone).timestamp()
    raise Invalid(
        f"{text[:80]!r} is not a time between 1970 and {LATEST_YEAR}. Write it in ISO 8601, as in "
        "2030-01-31T08:30 or 2030-01-31T08:30+01:00."
    )


def zone(name: str) -> ZoneInfo:
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name)
    known = _zone_names()
    typed = name.strip().lower().replace(" ", "_")
    if typed in known:
        return ZoneInfo(known[typed])
    cities = sorted(each for each in known if each.endswith(f"/{typed}"))
    near = cities or get_close_matches(typed[:80], known, n=1, cutoff=0.8)
    step = f"Did you mean {known[near[0]]}?" if near else "Use an IANA name, such as Europe/Berlin."
    raise Invalid(f"There is no time zone {name[:80]!r}. {step}")


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def local_time(at: float) -> str:
    return datetime.fromtimestamp(at).astimezone().strftime("%a %Y-%m-%d %H:%M %Z")
