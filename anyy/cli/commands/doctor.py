import sys

import click

from anyy.cli import exits
from anyy.profile.paths import ProfilePaths
from anyy.ui.text import one_line

MARKS = {"ok": "green", "note": "yellow", "FAULT": "red"}


@click.command("doctor")
@click.pass_obj
def command(paths: ProfilePaths) -> None:
    """Check settings, permissions, database, gateway and model. Exits with 1 on a fault.

    It changes nothing, and makes one short call of the profile's model.
    """
    from anyy.cli import checkup
    from anyy.store import health

    faults = 0
    for topic, (mark, text) in checkup.findings(paths, health.check):
        faults += mark == "FAULT"
        click.echo(f"{click.style(f'{mark:<5}', fg=MARKS[mark])}  {topic:<11}  {one_line(text)}")
    if faults:
        click.echo(f"\n{faults} to fix.")
        sys.exit(exits.FAILED)
