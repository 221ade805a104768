from functools import partial
from typing import Annotated, Literal

from anyy.conversation.errors import Invalid
from anyy.profile import memory as notes
from anyy.tools import diffs, places, secrets
from anyy.tools.context import ToolContext
from anyy.tools.tool import Output, tool


@tool(asks_first=False)
def memory(
    context: ToolContext,
    action: Literal["add", "replace", "remove"],
    text: Annotated[str, "The new note, one line"] = "",
    old_text: Annotated[str, "Words from the note to replace or remove"] = "",
    target: Annotated[Literal["user", "memory"], "`user` for facts about the user"] = "memory",
) -> Output:
    """Keep a lasting fact or preference for all later sessions."""
    text = secrets.redact(text, context.profile)
    name, paths = f"{target.upper()}.md", context.profile.paths
    if action != "remove" and not notes.gist(text):
        raise Invalid(f"To {action} a note, give `text`.")
    if action != "add" and not notes.gist(old_text):
        raise Invalid(f"To {action} a note, give `old_text`.")
    revise = {
        "add": partial(notes.add, note=text),
        "replace": partial(notes.replace, words=old_text, note=text),
        "remove": partial(notes.remove, words=old_text),
    }[action]
    with places.explaining("write", paths.memory / name):
        before, after = notes.change(paths, name, revise)
    if before == after:
        return Output(f"{name} has that note already.")
    diff = diffs.unified(name, *("".join(f"{line}\n" for line in each) for each in (before, after)))
    changes = [
        f"{'Added' if line[0] == '+' else 'Removed'}: {line[1:]}"
        for line in diff.split("\n")[2:]
        if line.startswith(("+", "-"))
    ]
    room = f"{name} has {notes.size(after):,} of {notes.MAX_CHARACTERS:,} characters."
    return Output("\n".join([*changes, room]), diff=diff)
