"""Tables and JSON on standard output."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import click
import orjson

from anyy.ui.text import UNSAFE, one_line


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The last column is not padded, so put free text there."""
    lines = [list(header), *([one_line(str(cell)) for cell in row] for row in rows)]
    widths = [max(len(line[column]) for line in lines) for column in range(len(header) - 1)]
    for number, line in enumerate(lines):
        padded = [cell.ljust(width) for cell, width in zip(line, widths, strict=False)]
        click.secho("  ".join([*padded, line[-1]]).rstrip(), bold=number == 0 or None)


def json(value: object) -> None:
    click.echo(json_text(value, orjson.OPT_INDENT_2))


def json_text(value: object, option: int = 0) -> str:
    text = orjson.dumps(value, option=option).decode()
    return UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def moment(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp).strftime("%Y-%m-%d %H:%M")
