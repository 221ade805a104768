"""Offering setup on first use. Every chat passes here, so imports wait until they are needed."""

import re
import sys

import click

from anyy.profile import files
from anyy.profile.paths import ProfilePaths

# Parsing the file would cost more than the rest of a quick chat.
NAMES_A_MODEL = re.compile(r"""^\s*["']?model["']?\s*=""", re.IGNORECASE | re.MULTILINE)


def offer_setup(paths: ProfilePaths) -> None:
    """On a terminal with no model configured, let the user choose before the starter is fetched."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return
    if NAMES_A_MODEL.search(files.read_text(paths.config)):
        return
    from anyy.cli.setup import dialogue
    from anyy.cli.setup.choice import Choice
    from anyy.profile.profile import Profile
    from anyy.profile.settings import STARTER_MODEL

    profile = Profile(paths)
    click.echo(
        "No model is set up yet. Without one, anyy fetches a starter model (720 MB) that runs on\n"
        "this machine: tiny, often wrong, and unable to use tools."
    )
    if click.confirm("Choose a model now?", default=True):
        dialogue.ask_the_rest(Choice(profile, dialogue.ask_provider(profile)), test=True)
    else:
        provider, _, model = STARTER_MODEL.partition("/")
        Choice(profile, provider, model=model).save()  # so as to ask only once
        click.echo(f"Using the starter. Run `{paths.command('setup')}` to change that.")
