import re
import sys
from typing import get_args

import click

from anyy.conversation.entries import Effort
from anyy.conversation.errors import Failed, Invalid
from anyy.profile.paths import ProfilePaths
from anyy.profile.settings.models import Api

VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@click.command("setup")
@click.option("--provider", metavar="NAME", help="A well-known provider, or a name for your own.")
@click.option("--model", metavar="M", help="Its model; without --provider, PROVIDER/MODEL.")
@click.option("--base-url", metavar="URL", help="The server, such as http://127.0.0.1:8080/v1.")
@click.option("--api", type=click.Choice(get_args(Api), case_sensitive=False), help="Its wire API.")
@click.option("--api-key-env", metavar="VARIABLE", help="The variable that holds the key.")
@click.option("--api-key-stdin", is_flag=True, help="Read the key from standard input.")
@click.option(
    "--context-window", metavar="TOKENS", type=click.IntRange(512), help="If it does not say."
)
@click.option("--effort", type=click.Choice(get_args(Effort), case_sensitive=False))
@click.option("--no-test", is_flag=True, help="Save without making a test call.")
@click.pass_obj
def command(
    paths: ProfilePaths,
    /,
    *,
    provider: str | None,
    model: str | None,
    base_url: str | None,
    api_key_stdin: bool,
    effort: Effort | None,
    no_test: bool,
    **table: str | int | None,
) -> None:
    """Choose the model for new sessions, test it and save it.

    With --model it asks nothing.
    """
    from anyy.cli.setup import dialogue
    from anyy.cli.setup.choice import Choice
    from anyy.conversation.validation import suggestion
    from anyy.models import providers
    from anyy.profile.profile import Profile

    profile = Profile(paths)
    if not model and (api_key_stdin or not sys.stdin.isatty()):
        raise click.UsageError("With no terminal to ask on, give --model PROVIDER/MODEL.")
    if model and not provider:
        provider, model = providers.split(model)
    name = provider.lower() if provider else dialogue.ask_provider(profile)
    if provider and name not in (known := providers.names(profile.settings)):
        if not base_url:
            hint = suggestion(name, known)
            raise Invalid(f"There is no provider {name[:80]!r}. {hint} Or add it with --base-url.")
        if not dialogue.PROVIDER_NAME.fullmatch(name):
            raise Invalid(f"{name[:80]!r} cannot name a provider. Use letters, digits and dashes.")
    if not VARIABLE.fullmatch(str(table["api_key_env"] or "unset")):
        raise Invalid("--api-key-env takes the name of a variable. For a key, use --api-key-stdin.")

    choice = Choice(profile, name, model=(model or "").strip(), effort=effort)
    if base_url:
        choice.set_address(base_url.strip())
    choice.changes |= {key: value for key, value in table.items() if value is not None}
    if api_key_stdin:
        choice.set_key(sys.stdin.buffer.read().decode("utf-8-sig", errors="replace"))
    if not model:
        dialogue.ask_the_rest(choice, test=not no_test)
        return
    if choice.provider.lacks_key and not no_test:
        variable = choice.provider.key_variable
        raise Invalid(f"{name} needs a key. Set {variable}, or pipe it in with --api-key-stdin.")
    try:
        dialogue.finish(choice, test=not no_test)
    except Failed as error:
        raise Failed(f"{error} Nothing was saved.") from None
