"""Asking for what the flags of `anyy setup` left open, testing it, and saving it."""

import asyncio
import re
import sys
from collections.abc import Sequence

import click

from anyy.cli.setup.choice import Choice
from anyy.conversation.errors import Failed, Invalid
from anyy.conversation.replies import ModelError
from anyy.models import providers, trial
from anyy.models.presets import PRESETS
from anyy.profile.profile import Profile
from anyy.profile.settings import STARTER_MODEL
from anyy.ui.text import harmless, one_line

OTHER = "other"
SHOWN_MODELS = 20
PROVIDER_NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")


def ask_provider(profile: Profile) -> str:
    names = [*providers.names(profile.settings), OTHER]
    click.secho("Where does your model run?", bold=True)
    _show_numbered([f"{name:<12}{_about(name, profile)}" for name in names])
    while True:
        answer = _numbered(click.prompt("Provider").strip(), names).lower()
        if answer == OTHER:
            answer = click.prompt("A short name for it", default="custom").strip().lower()
            if PROVIDER_NAME.fullmatch(answer):
                return answer
            _complain("Use letters, digits and dashes, starting with a letter.")
        elif answer in names:
            return answer
        else:
            _complain(f"Type a number up to {len(names)}, or a name from the list.")


def ask_the_rest(choice: Choice, *, test: bool) -> None:
    """After a failure the user may go through the questions again."""
    while True:
        try:
            _ask_connection(choice)
            choice.model = choice.model or _ask_model(choice)
            finish(choice, test=test)
            return
        except (Invalid, Failed) as error:
            _complain(str(error))
            if not click.confirm("Try again?", default=True):
                raise Failed("Nothing was saved.") from None
            choice.model = ""


def finish(choice: Choice, *, test: bool) -> None:
    paths, provider = choice.profile.paths, choice.provider
    paths.create()
    if test:
        click.echo(harmless(f"Testing {choice.full_name}…"))
        try:
            outcome = asyncio.run(trial.call(choice.draft(), choice.full_name, _show_progress))
        except ModelError as error:
            raise Failed(str(error)) from None
        click.secho(harmless(outcome.summary), fg="green")
        for notice in outcome.notices:
            click.secho(harmless(notice), fg="yellow")
    choice.save()
    click.echo(harmless(f"New sessions use {choice.full_name}. Saved in {paths.config}."))
    if provider.key:
        click.echo(f"The key is in {paths.keys}, which only you can read.")


def _about(name: str, profile: Profile) -> str:
    if name == OTHER:
        return "any server with an OpenAI or Anthropic API"
    if base_url := providers.table_of(name, profile.settings).base_url:
        return re.sub(r"(?<=//)[^/]*@|\?.*", "", base_url)
    if name not in PRESETS:
        return "a Hugging Face model, run by anyy itself" if name == providers.LOCAL else ""
    preset = PRESETS[name]
    if preset.key_variable is None:
        return f"{preset.title}, on your own machine"
    return preset.title + (" (key found)" if profile.key(preset.key_variable) else "")


def _ask_connection(choice: Choice) -> None:
    preset = PRESETS.get(choice.name)
    if choice.name == providers.LOCAL and not choice.table.base_url:
        return
    if not (preset and preset.is_hosted) or choice.table.base_url:
        usual = choice.table.base_url or (preset.base_url if preset else None)
        choice.set_address(click.prompt("Address", default=usual).strip())
    if preset is None:
        apis = click.Choice(["openai-chat", "openai-responses", "anthropic"], case_sensitive=False)
        choice.changes["api"] = click.prompt("API", default=choice.provider.api, type=apis)
    provider = choice.provider
    if provider.lacks_key:
        choice.set_key(click.prompt("API key (not shown)", hide_input=True))
        return
    without = f"keeps {provider.key_variable}" if provider.key else "for none"
    question = f"API key (not shown; Enter {without})"
    if key := click.prompt(question, hide_input=True, default="", show_default=False).strip():
        choice.set_key(key)


def _ask_model(choice: Choice) -> str:
    if choice.provider.is_embedded:
        starter = STARTER_MODEL.partition("/")[2]
        return str(click.prompt("A Hugging Face name or a folder", default=starter)).strip()
    try:
        listed = asyncio.run(trial.list_models(choice.draft(), choice.provider))
    except ModelError as error:
        if error.kind != "request":
            raise Failed(str(error)) from None
        listed = []
    if not listed:
        return str(click.prompt("It lists no models. Type a model's name")).strip()
    return _pick(listed)


def _pick(listed: list[str]) -> str:
    shown = listed
    while True:
        _show_numbered(shown[:SHOWN_MODELS])
        if len(shown) > SHOWN_MODELS:
            click.echo(f"     and {len(shown) - SHOWN_MODELS} more")
        typed = click.prompt("Model (a number, a name, or words to look for)", default="1").strip()
        answer = _numbered(typed, shown[:SHOWN_MODELS])
        if answer in listed:
            return answer
        shown = [name for name in listed if all(w in name.lower() for w in answer.lower().split())]
        if not shown and click.confirm(f"{one_line(answer)} is not listed. Use it anyway?"):
            return answer
        shown = shown or listed


def _numbered(answer: str, items: Sequence[str]) -> str:
    is_number = answer.isdecimal() and 1 <= int(answer[:9]) <= len(items)
    return items[int(answer) - 1] if is_number else answer


def _show_numbered(lines: Sequence[str]) -> None:
    for number, line in enumerate(lines, start=1):
        click.echo(f"{number:>3}  {harmless(line).splitlines()[0]}".rstrip())


def _show_progress(text: str) -> None:
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[K{one_line(text)}", nl=False, err=True)


def _complain(text: str) -> None:
    click.secho(harmless(text), fg="red", err=True)
