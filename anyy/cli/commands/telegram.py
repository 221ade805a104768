import click

from anyy.cli import printing
from anyy.cli.asking import call
from anyy.profile.paths import ProfilePaths
from anyy.ui.text import harmless


@click.group("telegram")
def command() -> None:
    """Talk to anyy through a Telegram bot of your own."""


@command.command()
@click.pass_obj
def pair(paths: ProfilePaths) -> None:
    """Let one Telegram account talk to this profile."""
    invitation = call(paths, "channel.pair")
    click.echo(f"Open {harmless(invitation['link'])} and press Start,")
    click.echo(f"or send the bot: /start {invitation['code']}")
    click.echo(
        f"This works once, within {invitation['expires_in_s'] // 60} minutes. "
        "Whoever does it can use your agent and approve its commands."
    )


@command.command()
@click.pass_obj
def status(paths: ProfilePaths) -> None:
    """List the paired accounts, and any problem."""
    channel = call(paths, "channel.status")
    rows = [
        (
            chat["chat"],
            printing.moment(chat["paired_at"]),
            chat["session_id"] or "-",
            chat["unsent"],
            chat["name"],
        )
        for chat in channel["chats"]
    ]
    if rows:
        printing.table(("CHAT", "PAIRED", "SESSION", "UNSENT", "NAME"), rows)
    else:
        click.echo(f"No account is paired. Run `{paths.command('telegram pair')}`.")
    if channel["problem"]:
        click.echo(harmless(channel["problem"]), err=True)


@command.command()
@click.argument("chat", default="telegram", metavar="[CHAT]")
@click.pass_obj
def unpair(paths: ProfilePaths, chat: str) -> None:
    """Stop hearing an account, and sending to it. Name its CHAT if several are paired."""
    click.echo(f"Unpaired {call(paths, 'channel.unpair', chat=chat)['chat']}.")
