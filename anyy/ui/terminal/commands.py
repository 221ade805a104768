"""The slash commands. Completion, /help and docs/keys.md all read this table."""

import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anyy.client import calls
from anyy.client.uploads import read_attachment
from anyy.conversation.errors import Conflict, Invalid
from anyy.ui.terminal import keys
from anyy.ui.terminal.completion import Usage, command_choice
from anyy.ui.terminal.editor import Draft
from anyy.ui.terminal.picker import Choice, Picker
from anyy.ui.terminal.session_picker import SessionPicker
from anyy.ui.terminal.tree_picker import TreePicker

if TYPE_CHECKING:
    from anyy.ui.terminal.app import App

Handler = Callable[["App", str], None]

USAGES: dict[str, Usage] = {}
HANDLERS: dict[str, Handler] = {}
EFFORTS = ("default", "off", "low", "medium", "high")


def command(
    name: str, argument: str, description: str, *synonyms: str
) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        USAGES[name], HANDLERS[name] = Usage(argument, description, synonyms), handler
        return handler

    return register


def run(app: "App", name: str, argument: str) -> None:
    if USAGES[name].needs_argument and not argument:
        raise Invalid(f"Write it as /{name} {USAGES[name].argument}.")
    if argument and not USAGES[name].argument:
        raise Invalid(f"/{name} takes nothing after it.")
    HANDLERS[name](app, argument)


@command("new", "[ROLE]", "Start a new chat", "clear", "reset")
def new(app: "App", role: str) -> None:
    app.chat.spawn(app.chat.open_new(role or None))


@command("sessions", "", "Find and open another session", "resume", "search")
def sessions(app: "App", _argument: str) -> None:
    _refuse_while_working(app, "/sessions")
    app.open(SessionPicker(app.chat, lambda chosen: app.chat.spawn(app.chat.open(chosen))))


@command("tree", "", "Go to an earlier point or another branch", "undo", "rewind")
def tree(app: "App", _argument: str) -> None:
    async def navigate(entry_id: str, summarize: bool) -> None:
        call = calls.navigate(app.chat.view.session_id, entry_id, summarize=summarize)
        moved = await app.chat.link.send(call)
        if moved["editor_text"] is not None and app.editor.is_empty:
            app.editor.put_back([Draft(moved["editor_text"], moved["editor_attachments"])])

    _refuse_while_working(app, "/tree")
    if app.chat.view.question:
        raise Conflict("/tree cannot open while a question waits. Answer it, or stop with Esc.")
    app.open(TreePicker(app.chat, lambda *chosen: app.chat.spawn(navigate(*chosen))))


@command("model", "[PROVIDER/MODEL]", "Choose this session's model")
def model(app: "App", name: str) -> None:
    if name:
        _change(app, "model.set", model=name)
    else:
        _pick_model(app, None)


@command("provider", "[NAME]", "Choose a provider, then one of its models")
def provider(app: "App", name: str) -> None:
    async def fill(picker: Picker) -> None:
        listed = await app.chat.link.call("model.list")
        providers = sorted(listed["providers"], key=lambda each: not each["ready"])
        choices = [
            Choice(each["name"], each["name"], "" if each["ready"] else "needs setting up")
            for each in providers
        ]
        picker.offer(choices, app.chat.view.session["model"].partition("/")[0])

    if name:
        _pick_model(app, name)
    else:
        app.chat.spawn(fill(app.open(Picker("Provider", lambda chosen: _pick_model(app, chosen)))))


@command("effort", "[LEVEL]", "Choose how hard the model thinks", "thinking")
def effort(app: "App", level: str) -> None:
    if not level:
        picker = app.open(Picker("Effort", lambda chosen: effort(app, chosen)))
        picker.offer([Choice(each, each) for each in EFFORTS], app.chat.view.session["effort"])
    elif level.lower() in EFFORTS:
        _change(app, "model.set", effort=None if level.lower() == "default" else level.lower())
    else:
        raise Invalid(f"The effort is one of: {', '.join(EFFORTS)}.")


@command("attach", "FILE", "Attach a file to the next message")
def attach(app: "App", typed: str) -> None:
    def path(name: str) -> Path:
        return Path(app.chat.view.session["cwd"], os.path.expanduser(name))

    names = [typed]
    if not os.path.exists(path(typed)):
        with suppress(ValueError):  # a dropped file comes quoted for a shell
            names = shlex.split(typed)
    for name in names:
        if not os.path.isfile(path(name)):
            raise Invalid(f"There is no file {path(name)}. Check the name; Tab completes it.")
    app.editor.attachments += [read_attachment(path(name)) for name in names]


@command("compact", "[FOCUS]", "Summarise older history to free the context")
def compact(app: "App", focus: str) -> None:
    app.chat.spawn(app.chat.link.send(calls.compact(app.chat.view.session_id, focus or None)))


@command("rename", "TITLE", "Give this session a title", "title")
def rename(app: "App", title: str) -> None:
    _change(app, "rename", title=title)


@command("copy", "", "Copy the last reply as Markdown")
def copy(app: "App", _argument: str) -> None:
    entries = reversed(app.chat.view.entries)
    replies = (each["text"] for each in entries if each["kind"] == "assistant" and each["text"])
    if not (text := next(replies, "")):
        raise Invalid("There is no reply to copy yet.")
    app.copy(text)


@command("help", "", "Show the commands and keys")
def show_help(app: "App", _argument: str) -> None:
    choices = [command_choice(*each)._replace(style="accent") for each in app.usages.items()]
    for context, bindings in keys.BINDINGS.items():
        choices.append(Choice("", context, style="heading"))
        choices += (Choice("", f" {each.label}", each.description) for each in bindings)
    app.open(Picker("Help", app.editor.paste, rows=100)).offer(choices)


@command("quit", "", "Leave; work goes on in the gateway", "exit")
def leave(app: "App", _argument: str) -> None:
    app.quit()


def _refuse_while_working(app: "App", name: str) -> None:
    if app.chat.view.is_working:
        raise Conflict(f"{name} cannot open while work runs. Wait for it, or stop it with Esc.")


def _change(app: "App", method: str, **params: Any) -> None:
    async def change() -> None:
        async with app.chat.in_order:
            session_id = app.chat.view.session_id
            await app.chat.link.call(f"session.{method}", session_id=session_id, **params)

    app.chat.spawn(change())


def _pick_model(app: "App", provider: str | None) -> None:
    async def fill(picker: Picker) -> None:
        try:
            listed = await app.chat.link.call("model.list", provider=provider)
        finally:
            picker.offer([])
        windows = {each["model"]: each["context_window"] for each in listed["models"]}
        choices = [
            Choice(name, name, f"{size:,} tokens" if size else "") for name, size in windows.items()
        ]
        picker.offer(choices, app.chat.view.session["model"])
        for each in listed["providers"]:
            if each["name"] == provider and each["problem"]:
                app.chat.say(each["problem"], "warning")

    app.chat.spawn(fill(app.open(Picker("Model", lambda chosen: model(app, chosen)))))
