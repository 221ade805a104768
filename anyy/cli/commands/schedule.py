import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import tzlocal

from anyy.cli import options, printing
from anyy.cli.asking import all_pages, call
from anyy.profile.paths import ProfilePaths
from anyy.ui.text import harmless

SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3_600, "d": 86_400, "w": 604_800}

schedule_id = click.argument("schedule_id", metavar="ID")


def _seconds(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([a-z]*)", text.strip().lower())
    seconds = float(found[1]) * SECONDS.get(found[2] or "s", 0) if found else 0
    if seconds < 1:
        raise click.BadParameter("Give a second or more, as in 90s, 15m, 2h, 1d or 1w.")
    return seconds


@click.group("schedule")
def command() -> None:
    """Run prompts in the background, later or again and again. An id may be cut short."""


@command.command()
@click.argument("words", metavar="PROMPT", nargs=-1, required=True)
@click.option("--cron", metavar="EXPRESSION", help="Such as '30 8 * * mon-fri'.")
@click.option("--every", "every_s", metavar="SPAN", callback=_seconds, help="Such as 15m or 2h.")
@click.option("--at", metavar="TIME", help="Once, such as 17:00 or '2030-01-31 08:30'.")
@click.option("--timezone", metavar="NAME", help="For --cron and --at; else the machine's.")
@click.option("--resident", is_flag=True, help="Keep one session, and report only news.")
@click.option("--to", "chat", metavar="CHAT", help="Send results there too, such as `telegram`.")
@click.option("--title", help="The title of its sessions.")
@click.option("--role", metavar="NAME")
@click.option("--model", metavar="M", help="Else the profile's model at each firing.")
@click.option("--cwd", type=click.Path(path_type=Path), default=".", help="Else this folder.")
@options.tool_options
@click.option("--allow-command", multiple=True, metavar="PREFIX", help="Run it without asking.")
@click.option("--allow-host", multiple=True, metavar="HOST", help="Fetch from it without asking.")
@click.option(
    "--allow-writes",
    multiple=True,
    metavar="FOLDER",
    type=click.Path(path_type=Path),
    help="Write there without asking.",
)
@click.option("--allow-tool", multiple=True, metavar="NAME", help="Call it without asking.")
@click.pass_obj
def add(
    paths: ProfilePaths,
    /,
    *,
    words: tuple[str, ...],
    cwd: Path,
    tools: str | None,
    no_tools: bool,
    allow_command: tuple[str, ...],
    allow_host: tuple[str, ...],
    allow_writes: tuple[Path, ...],
    allow_tool: tuple[str, ...],
    **given: Any,
) -> None:
    """Add a schedule."""
    if sum(given[name] is not None for name in ("cron", "every_s", "at")) != 1:
        raise click.UsageError("Say when it runs with exactly one of --cron, --every and --at.")
    with suppress(KeyError):  # the gateway may have started before the machine's zone changed
        given["timezone"] = given["timezone"] or tzlocal.get_localzone_name()
    allowed = {
        "command": allow_command,
        "host": [host.lower() for host in allow_host],
        "writes": [str(folder.expanduser().resolve()) for folder in allow_writes],
        "tool": allow_tool,
    }
    made = call(
        paths,
        "schedule.create",
        prompt=" ".join(words),
        cwd=str(cwd.expanduser().resolve()),
        tools=options.chosen_tools(tools, no_tools),
        grants=[{"kind": kind, "subject": each} for kind in allowed for each in allowed[kind]],
        **given,
    )
    first = _moment(made["next_at"]) if made["next_at"] > time.time() else "now"
    click.echo(f"Added schedule {made['schedule_id']}. First run: {first}.")


@command.command("list")
@options.json_option
@click.pass_obj
def list_schedules(paths: ProfilePaths, as_json: bool) -> None:
    """List schedules, with the next firing and the last outcome."""
    schedules = all_pages(paths, "schedule.list", "schedules")
    if as_json:
        printing.json({"schedules": schedules})
    elif not schedules:
        click.echo(f"There are no schedules. Add one with `{paths.command('schedule add')}`.")
    else:
        printing.table(("ID", "WHEN", "NEXT", "LAST", "TITLE"), map(_row, schedules))
        for schedule in schedules:
            _explain(schedule)


def _row(schedule: dict[str, Any]) -> tuple[str, ...]:
    upcoming = "paused" if schedule["paused"] else _moment(schedule["next_at"])
    outcome = schedule["last"]["outcome"] if schedule["last"] else "-"
    return schedule["schedule_id"][:8], schedule["when"], upcoming, outcome, schedule["title"]


def _explain(schedule: dict[str, Any]) -> None:
    name, last = schedule["schedule_id"][:8], schedule["last"]
    if last and last["error"]:
        click.echo(f"{name}: {harmless(last['error'])}")
    if last and last["outcome"] == "needs_input":
        click.echo(f"{name} waits for your answer in session {last['session_id']}.")
    if schedule["skipped"]:
        click.echo(
            f"{name} skipped {schedule['skipped']:,} of its firings because a run was unfinished "
            f"or the day's budget was spent, last at {_moment(schedule['last_skipped_at'])}."
        )


@command.command()
@schedule_id
@click.pass_obj
def run(paths: ProfilePaths, schedule_id: str) -> None:
    """Fire a schedule now, besides its own times."""
    started = call(paths, "schedule.run", schedule_id=schedule_id)
    click.echo(f"Started in session {started['session_id']}.")


@command.command()
@schedule_id
@click.pass_obj
def pause(paths: ProfilePaths, schedule_id: str) -> None:
    """Keep a schedule from firing."""
    call(paths, "schedule.pause", schedule_id=schedule_id)
    click.echo("Paused.")


@command.command()
@schedule_id
@click.pass_obj
def resume(paths: ProfilePaths, schedule_id: str) -> None:
    """End a pause."""
    resumed = call(paths, "schedule.resume", schedule_id=schedule_id)
    click.echo(f"Resumed. Next run: {_moment(resumed['next_at'])}.")


@command.command()
@schedule_id
@click.pass_obj
def delete(paths: ProfilePaths, schedule_id: str) -> None:
    """Remove a schedule. Its sessions stay."""
    call(paths, "schedule.delete", schedule_id=schedule_id)
    click.echo("Deleted.")


def _moment(at: float | None) -> str:
    return "none" if at is None else printing.moment(at)
