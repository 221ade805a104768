from typing import Any

import click

from anyy.cli import asking, options, printing
from anyy.profile.paths import ProfilePaths

COLUMNS = {"day": "day", "model": "model", "session": "session_id"}
COUNTS = ("replies", "input", "cached", "output")


@click.command("usage")
@click.option(
    "--by",
    type=click.Choice(list(COLUMNS), case_sensitive=False),
    multiple=True,
    default=("day", "model"),
    help="What a row stands for; may be repeated.  [default: day and model]",
)
@click.option("--days", type=click.IntRange(1, 36_500), default=30, show_default=True)
@options.json_option
@click.pass_obj
def command(paths: ProfilePaths, by: tuple[str, ...], days: int, as_json: bool) -> None:
    """Show tokens and their cost in US dollars."""
    found = asking.call(paths, "usage.list", days=days, by=by)
    if as_json:
        printing.json(found)
    elif found["rows"]:
        _show(found["rows"], [name for name in COLUMNS if name in by])
    else:
        click.echo(
            "No model was used today." if days == 1 else f"No model was used in {days} days."
        )


def _show(rows: list[dict[str, Any]], groups: list[str]) -> None:
    if len(rows) > 1:
        total = {key: sum(row[key] for row in rows) for key in (*COUNTS, "known_cost", "unpriced")}
        rows = [*rows, {COLUMNS[groups[0]]: "total", **total}]
    columns = {name: [row.get(COLUMNS[name]) or "" for row in rows] for name in groups}
    figures = {name: [f"{row[name]:,}" for row in rows] for name in COUNTS}
    figures["cost"] = list(map(_cost, rows))
    columns |= figures
    if "session" in groups:
        columns["title"] = [row.get("title", "") for row in rows]
    printing.table([name.upper() for name in columns], zip(*columns.values(), strict=True))


def _cost(row: dict[str, Any]) -> str:
    if row["unpriced"] == row["replies"]:
        return "unknown"
    cost = row["known_cost"]
    dollars = f"${cost:.4f}" if 0 < cost < 1 else f"${cost:,.2f}"
    return f"{dollars} + unknown" if row["unpriced"] else dollars
