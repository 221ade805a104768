"""`find` and `grep`."""

import math
import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Annotated

from anyy.conversation.errors import Failed, Invalid
from anyy.conversation.limits import MB
from anyy.tools import places
from anyy.tools.context import Denied, ToolContext
from anyy.tools.secrets import Redactor
from anyy.tools.tool import tool
from anyy.tools.walking import Walk

if TYPE_CHECKING:
    import regex

MAX_FILES = 1_000
MAX_MATCHES = 200
BLOCK_BYTES = MB
LONGEST_LINE_BYTES = 16 * MB
SHOWN_CHARACTERS = 300  # of a matching line
LONGEST_PATTERN = 2_000
MATCH_WITHIN_S = 2
COUNT = re.compile(r"\{0*([1-9]\d*)")
MAX_COUNT = 1_000_000  # compiling unrolls counted repeats, with no time limit


@tool(together=True, asks_first=False)
def find(
    context: ToolContext,
    pattern: Annotated[str, "Such as *.py or src/**/test_*"],
    path: str = ".",
) -> str:
    """List the files whose names match a glob. Skips what git ignores."""
    walk = Walk(context, path, pattern)
    return _report((walk.shown(file) for file in walk.files()), MAX_FILES, walk)


@tool(together=True, asks_first=False)
def grep(
    context: ToolContext,
    pattern: Annotated[str, "A regular expression"],
    path: str = ".",
    glob: Annotated[str, "Only such files"] = "",
    ignore_case: bool = False,
) -> str:
    """Search the contents of files. Skips what git ignores."""
    expression = _compile(pattern, ignore_case)
    walk = Walk(context, path, glob)
    return _report(_matches(context, walk, expression), MAX_MATCHES, walk)


def _report(found: Iterator[str], limit: int, walk: Walk) -> str:
    lines = list(islice(found, limit + 1))
    if len(lines) > limit:
        lines[-1] = f"[Stopped at {limit:,} results. Narrow the search.]"
    return "\n".join([*(lines or ["No matches."]), *walk.notices()])


def _compile(pattern: str, ignore_case: bool) -> "regex.Pattern[str]":
    import regex

    if len(pattern) > LONGEST_PATTERN or math.prod(map(int, COUNT.findall(pattern))) > MAX_COUNT:
        raise Invalid("The pattern is too long, or repeats too much. Use a simpler one.")
    try:
        return regex.compile(pattern, regex.MULTILINE | regex.IGNORECASE * ignore_case)
    except (regex.error, RecursionError) as error:
        raise Invalid(f"The pattern is not a regular expression: {error}.") from None


def _matches(context: ToolContext, walk: Walk, expression: "regex.Pattern[str]") -> Iterator[str]:
    redactor = Redactor(context.profile)
    for file in walk.files():
        if os.path.islink(file):
            continue
        if file != walk.root and places.SECRET.search(file):
            walk.skipped["that may hold secrets; name one to ask for it"] += 1
            continue
        try:
            first_line = 1
            for block in _blocks(walk, file):
                # Searching for a key must not tell, letter by letter, what it is.
                block = redactor.feed(block, final=True)
                for line, text in _matching_lines(block, expression):
                    yield f"{walk.shown(file)}:{first_line + line}:{text}"
                first_line += block.count("\n")
        except TimeoutError:
            raise Failed(f"The pattern is too slow on {file}. Use a simpler one.") from None
        except (OSError, Denied, Invalid):
            walk.skipped["that cannot be read"] += 1


def _blocks(walk: Walk, path: str) -> Iterator[str]:
    """Whole lines, many at a time. None of a binary file."""
    with walk.vault.open(path) as file:
        while not walk.is_over() and (block := file.read(BLOCK_BYTES)):
            if b"\0" in block:
                return
            block += file.readline(LONGEST_LINE_BYTES)
            yield block.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _matching_lines(block: str, expression: "regex.Pattern[str]") -> Iterator[tuple[int, str]]:
    line = counted = position = 0
    while position < len(block):
        match = expression.search(block, position, concurrent=True, timeout=MATCH_WITHIN_S)
        if match is None or (match.start() == len(block) and block.endswith("\n")):
            return
        at = match.start()
        start, end = block.rfind("\n", 0, at) + 1, block.find("\n", at)
        end = len(block) if end < 0 else end
        line, counted, position = line + block.count("\n", counted, start), start, end + 1
        left = max(start, min(at - SHOWN_CHARACTERS // 3, end - SHOWN_CHARACTERS))
        right = min(end, left + SHOWN_CHARACTERS)
        yield line, "…" * (left > start) + block[left:right] + "…" * (right < end)
