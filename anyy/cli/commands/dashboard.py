import os
import sys
import webbrowser

import click

from anyy.cli import printing
from anyy.client import launch
from anyy.profile.paths import ProfilePaths


@click.group("dashboard", invoke_without_command=True)
@click.option("--print-url", is_flag=True, help="Print the address instead of opening it.")
@click.pass_context
def command(context: click.Context, print_url: bool) -> None:
    """Open the sessions in a browser. Starts the gateway if needed."""
    if context.invoked_subcommand:
        return
    with launch.connect(context.obj) as client:
        # Other users of the machine can read the browser's command line.
        link = client.call("dashboard.link", same_user=not print_url)
    if print_url:
        click.echo(link["url"])
    elif _has_screen() and webbrowser.open(link["url"]):
        click.echo(f"Opened {link['url'].partition('#')[0]} in your browser.")
    else:
        minutes = link["expires_in_s"] // 60
        click.echo(f"No browser opened. Use this link, once, within {minutes} minutes:", err=True)
        click.echo(link["url"])


@command.command()
@click.pass_obj
def browsers(paths: ProfilePaths) -> None:
    """List the browsers that are signed in."""
    with launch.connect(paths) as client:
        found = client.call("dashboard.browsers")["browsers"]
    printing.table(
        ("ID", "SIGNED IN", "CONNECTED", "BROWSER"),
        [
            (
                each["browser_id"],
                printing.moment(each["signed_in_at"]),
                "yes" if each["connected"] else "no",
                each["user_agent"],
            )
            for each in found
        ],
    )


@command.command()
@click.argument("browser_id", metavar="[ID]", required=False)
@click.option("--all", "every", is_flag=True, help="Every browser.")
@click.pass_obj
def revoke(paths: ProfilePaths, browser_id: str | None, every: bool) -> None:
    """Sign a browser out, and end its connections."""
    if every == (browser_id is not None):
        raise click.UsageError("Give either an ID from `anyy dashboard browsers`, or --all.")
    with launch.connect(paths) as client:
        count = client.call("dashboard.revoke", browser_id=browser_id, all=every)["revoked"]
    click.echo(f"Signed out {count} {'browser' if count == 1 else 'browsers'}.")


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser, which cannot run the page."""
    signs = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
    return sys.platform == "darwin" or any(os.environ.get(name) for name in signs)
