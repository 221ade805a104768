"""Text from users, models and tools, as a terminal should show it."""

import re
from pathlib import Path

# Controls other than tab and newline, and the marks that reorder text.
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
CONTROL_PICTURES = 0x2400
SLASH_COMMAND = re.compile(r"/([\w.-]+)(?:\s+(.*))?", re.DOTALL)  # a name, and what follows it


def harmless(text: str) -> str:
    """Show control characters as symbols, so that an escape sequence does nothing."""
    return UNSAFE.sub(_picture, text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return harmless(" ".join(text.split()))


def as_typed(message: str) -> str:
    """Without the instructions that `/SKILL` added to it."""
    return message.partition("\n\n<skill name=")[0] if message.startswith("/") else message


def from_home(folder: str) -> str:
    path, home = Path(folder), Path.home()
    return str("~" / path.relative_to(home)) if path.is_relative_to(home) else folder


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(CONTROL_PICTURES + code) if code < 0x20 else "\ufffd"
