import click

from anyy import __version__
from anyy.client import Client, launch
from anyy.profile.paths import ProfilePaths
from anyy.ui.text import harmless


@click.group("gateway")
def command() -> None:
    """Start, stop, install or look at the profile's gateway."""


@command.command()
@click.pass_obj
def start(paths: ProfilePaths) -> None:
    """Start it in the background, unless it runs. Returns once it serves."""
    with launch.connect(paths) as client:
        _describe(client)


@command.command()
@click.pass_obj
def stop(paths: ProfilePaths) -> None:
    """Stop it. Work under way goes on at the next start."""
    click.echo("The gateway stopped." if launch.stop(paths) else "No gateway was running.")


@command.command()
@click.pass_obj
def status(paths: ProfilePaths) -> None:
    """Say whether it runs. Exits with 7 if it does not."""
    with Client(paths) as client:
        _describe(client)


@command.command()
@click.pass_obj
def run(paths: ProfilePaths) -> None:
    """Run it in front, until Ctrl+C or SIGTERM."""
    from anyy.gateway import server

    server.run(paths, on_ready=lambda url: click.echo(f"Serving profile {paths.name} at {url}"))


@command.command()
@click.pass_obj
def install(paths: ProfilePaths) -> None:
    """Have systemd or launchd start it now, at each login and after a crash."""
    from anyy.cli import service

    manager = service.for_this_machine(paths)
    manager.install()
    click.echo(f"Installed {manager.file}.")
    with service.connect_when_up(paths) as client:
        _describe(client)
    for note in manager.notes():
        click.echo(note)


@command.command()
@click.pass_obj
def uninstall(paths: ProfilePaths) -> None:
    """Stop and remove that service. The profile stays."""
    from anyy.cli import service

    manager = service.for_this_machine(paths)
    if manager.file.exists():
        manager.uninstall()
        click.echo(f"Removed {manager.file}.")
    else:
        click.echo("No service was installed.")


def _describe(client: Client) -> None:
    gateway = client.call("gateway.status")
    click.echo(f"The gateway is running at {client.address.url} (pid {gateway['pid']}).")
    if gateway["version"] != __version__:
        click.echo(f"It is version {gateway['version']}. Stop and start it to use {__version__}.")
    for problem in gateway["problems"]:
        click.echo(harmless(problem), err=True)
