"""What idle schedules cost, and whether a burst of firings holds up a chat."""

import asyncio
import statistics
import sys
import time
from datetime import UTC, datetime

from benchmarks import model_server, rig

IDLE = 10_000
BURST = 500
IDLE_S = 31  # longer than the scheduler's longest wait
LEAD_S = 4


async def add_idle(driver: rig.Driver, count: int) -> None:
    for start in range(0, count, 500):
        await asyncio.gather(
            *(
                driver.client.call(
                    "schedule.create",
                    prompt=f"Idle schedule {number}",
                    cron=f"{number % 60} {number % 24} 29 2 *",
                    timezone="Europe/Berlin",
                )
                for number in range(start, min(count, start + 500))
            )
        )


async def list_all(driver: rig.Driver) -> list[dict]:
    pages = [await driver.client.call("schedule.list")]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(await driver.client.call("schedule.list", cursor=cursor))
    return [schedule for page in pages for schedule in page["schedules"]]


async def burst(driver: rig.Driver) -> tuple[list[float], float]:
    """The first-token times of a chat during the firings, and the seconds that those took."""
    due_at = time.time() + LEAD_S
    at = datetime.fromtimestamp(due_at, UTC).isoformat()
    for number in range(BURST):
        prompt = model_server.prompt(f"firing{number}")
        await driver.client.call("schedule.create", prompt=prompt, at=at)
    if time.time() > due_at:
        raise AssertionError("the firings fell due before all were created")
    chat, waits = await driver.session(), []
    await driver.turn(chat, "warm")
    await asyncio.sleep(due_at - time.time())
    while len((await driver.client.call("profile.subscribe"))["unread"]) < BURST:
        waits.append(await driver.turn(chat, f"chat{len(waits)}", tokens=5))
    return waits, time.time() - due_at


async def check_firings(driver: rig.Driver) -> None:
    fired = [each for each in await list_all(driver) if each["last"]]
    if len(fired) != BURST:
        raise AssertionError(f"{len(fired)} schedules fired")
    for number, schedule in enumerate(fired):
        page = await driver.client.call(
            "session.history", session_id=schedule["last"]["session_id"]
        )
        said = [entry["text"] for entry in page["entries"]]
        if said != [schedule["prompt"], model_server.reply(f"firing{number}")]:
            raise AssertionError(f"a firing went wrong: {said}")


async def measure(gateway: rig.Gateway, idle: int) -> list[tuple[object, ...]]:
    async with rig.driver(gateway.paths) as driver:
        memory, cpu = gateway.memory_mb(), gateway.cpu_s()
        await add_idle(driver, idle)
        create_ms = (gateway.cpu_s() - cpu) / idle * 1000
        grown = gateway.memory_mb() - memory

        await asyncio.sleep(1)
        cpu = gateway.cpu_s()
        await asyncio.sleep(IDLE_S)
        idle_share = (gateway.cpu_s() - cpu) / IDLE_S * 100

        waits, burst_s = await burst(driver)
        started = time.perf_counter()
        if len(await list_all(driver)) != idle + BURST:
            raise AssertionError("the list is incomplete")
        list_s = time.perf_counter() - started
        await check_firings(driver)
    during = f"First token while {BURST} fire"
    return [
        (f"CPU with {idle:,} idle schedules, % of a core", idle_share, "none measurable"),
        ("Memory that they add, MB", grown, ""),
        ("CPU to create one, ms", create_ms, ""),
        ("Listing them all, s", list_s, ""),
        (f"{during}, median of {len(waits)}, ms", statistics.median(waits) * 1000, "50"),
        (f"{during}, slowest, ms", max(waits) * 1000, "50"),
        (f"Until all {BURST} have their answers, s", burst_s, ""),
    ]


def main() -> None:
    idle = int(sys.argv[1]) if sys.argv[1:] else IDLE
    with rig.scripted_model() as url, rig.gateway(url) as gateway:
        rig.print_table(("Schedules", "Measured", "Target"), asyncio.run(measure(gateway, idle)))


if __name__ == "__main__":
    main()
