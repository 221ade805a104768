import random
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from anyy.conversation import timing

BERLIN = ZoneInfo("Europe/Berlin")


def firings(expression, start, count):
    now = timing.instant(start)
    cron, found = timing.cron(expression, "Europe/Berlin", now), []
    for _ in range(count):
        now = cron.first(now)
        found.append(datetime.fromtimestamp(now, BERLIN).strftime("%d %H:%M %Z"))
    return found


def test_a_time_that_spring_skips_fires_once_when_the_gap_ends():
    found = firings("30 2 * * *", "2030-03-30T00:00Z", 3)
    assert found == ["30 02:30 CET", "31 03:00 CEST", "01 02:30 CEST"]


def test_a_time_that_autumn_repeats_fires_once():
    found = firings("30 2 * * *", "2030-10-26T00:00Z", 3)
    assert found == ["26 02:30 CEST", "27 02:30 CEST", "28 02:30 CET"]


def test_planning_inside_the_repeated_hour_does_not_go_back_to_its_first_pass():
    assert firings("30 2 * * *", "2030-10-27T02:10+01:00", 1) == ["28 02:30 CET"]


def test_an_hourly_schedule_fires_in_both_passes_of_the_repeated_hour():
    found = firings("@hourly", "2030-10-27T01:30+02:00", 3)
    assert found == ["27 02:00 CEST", "27 02:00 CET", "27 03:00 CET"]


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Australia/Lord_Howe", "America/Santiago"])
def test_a_daily_schedule_fires_once_on_each_day_of_a_year(zone):
    chance = random.Random(zone)
    for hour in (0, 1, 2, 3):
        now = timing.instant("2030-01-01T12:00", ZoneInfo(zone))
        cron, days = timing.cron(f"{chance.randrange(60)} {hour} * * *", zone, now), []
        for _ in range(365):
            due_at = cron.first(now)
            days.append(datetime.fromtimestamp(due_at, ZoneInfo(zone)).toordinal())
            now = due_at + chance.choice([0, 1, 1_900, 4_000])
        assert days == list(range(days[0], days[0] + 365))


def test_a_late_interval_keeps_its_rhythm():
    assert timing.Every(60).following(1_000, 1_000) == 1_060
    assert timing.Every(60).following(1_000, 1_605) == 1_660


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("17:00", "03-30T17:00+01"),
        ("8:30", "03-31T08:30+02"),
        ("2030-04-01 8:30", "04-01T08:30+02"),
    ],
)
def test_a_time_of_day_alone_is_its_next_coming(typed, meant):
    noon = timing.instant("2030-03-30T12:00+01")
    assert timing.once(typed, BERLIN, noon).at == timing.instant(f"2030-{meant}")


def test_times_and_zones_may_be_typed_loosely():
    assert timing.zone(" america/new york").key == "America/New_York"
    assert timing.instant(" 2030-01-31t08:30z ") == timing.instant("2030-01-31 09:30", BERLIN)
