import click

from anyy.cli import asking, options, printing
from anyy.conversation.errors import Failed
from anyy.profile.paths import ProfilePaths
from anyy.ui.text import harmless


@click.command("models")
@click.argument("provider", required=False)
@options.json_option
@click.pass_obj
def command(paths: ProfilePaths, provider: str | None, as_json: bool) -> None:
    """List the models of each provider that is set up, or those of PROVIDER."""
    found = asking.call(paths, "model.list", provider=provider)
    if as_json:
        printing.json(found)
        return
    if found["models"]:
        rows = [(each["model"], _window(each)) for each in found["models"]]
        printing.table(("MODEL", "WINDOW"), rows)
    unready = [each for each in found["providers"] if not each["ready"]]
    if provider and unready:
        raise Failed(unready[0]["problem"])
    if provider and not found["models"]:
        click.echo(f"{harmless(provider)} lists no models.")
    for each in unready:
        if each["set_up"]:
            click.secho(harmless(each["problem"]), err=True, fg="red")
    if unused := [each["name"] for each in unready if not each["set_up"]]:
        click.echo(f"\nAdd one with `{paths.command('setup')}`: {', '.join(unused)}.", err=True)


def _window(model: dict[str, object]) -> str:
    if model["provider"] is None:
        return "virtual"
    return f"{model['context_window']:,}" if model["context_window"] else "unknown"
