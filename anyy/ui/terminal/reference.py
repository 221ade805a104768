"""docs/keys.md, made from the tables that the terminal UI runs on."""

from anyy.ui.terminal import commands, keys
from anyy.ui.terminal.completion import command_choice

INTRODUCTION = """\
# Terminal commands and keys

This page is generated from the tables that the [terminal UI](terminal.md) runs on.
An open picker, suggestion list or approval takes its keys first.
"""


def reference() -> str:
    choices = (command_choice(*each) for each in commands.USAGES.items())
    rows = [(f"`{each.label}`", each.detail) for each in choices]
    sections = [_table("Commands", "Command", [*rows, ("`/SKILL [TEXT]`", "Use that skill")])]
    for context, bindings in keys.BINDINGS.items():
        sections.append(
            _table(context, "Key", [(each.label, each.description) for each in bindings])
        )
    return "\n".join([INTRODUCTION, *sections])


def _table(title: str, column: str, rows: list[tuple[str, str]]) -> str:
    body = "".join(f"| {name} | {description} |\n" for name, description in rows)
    return f"## {title}\n\n| {column} | What it does |\n|---|---|\n{body}"
