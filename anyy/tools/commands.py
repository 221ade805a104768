"""What a command prefix covers, and which prefix to offer for a command."""

import re
from collections.abc import Iterable
from itertools import takewhile

# Only what is listed is known to be inert: no operator, redirection, escape or expansion but globs.
WORD = re.compile(r"""(?:[\w@%+=:,./^~*?-]|'[^']*+'|"[^"$\\]*+")++""")
SIMPLE = re.compile(rf"(?:[ \t]*+{WORD.pattern})++")
SUBSTITUTION = re.compile(r"`|\$\(")  # some builtins evaluate it even in single quotes
SUBCOMMAND = re.compile(r"[a-z][a-z0-9:_-]*")

# Their arguments only choose what they work on.
ORDINARY = re.compile(
    r"cat|df|diff|du|echo|grep|head|ls|mkdir|mypy|ps|pwd|pytest|sleep|stat|tail|touch|wc|which"
)
# One more argument could make them run, destroy, send or approve anything.
OPEN_ENDED = re.compile(
    r"anyy|awk|chmod|chown|command|cp|curl|dd|doas|env|eval|exec|find|ln|mv|nice|nohup|rm|rsync"
    r"|scp|sed|setsid|ssh|su|sudo|tar|tee|time|timeout|watch|wget|xargs"
)
# They run whatever is named next.
RUNNERS = re.compile(r"(ba|da|fi|k|z)?sh|node|perl|php|python[\d.]*|ruby|run|x|dlx|npx|uvx")


def words_of(command: str) -> list[str]:
    """The words of one simple command as they are written, or none for anything else."""
    command = command.strip(" \t\n")
    is_simple = SIMPLE.fullmatch(command) and not SUBSTITUTION.search(command)
    return WORD.findall(command) if is_simple else []


def beyond_prefix(command: str, prefixes: Iterable[str]) -> list[str] | None:
    """The words that follow the longest prefix that covers the command. None if none does."""
    words = words_of(command)
    lengths = [
        len(prefix)
        for prefix in map(words_of, prefixes)
        if prefix and words[: len(prefix)] == prefix
    ]
    return words[max(lengths) :] if lengths else None


def prefix_to_offer(command: str) -> str | None:
    """The program with its subcommands, or else the whole command."""
    words = words_of(command)
    if not words or re.search(r"""[='"*?]""", words[0]):
        return None
    program, *arguments = words
    if ORDINARY.fullmatch(program):
        return program
    prefix = [program, *takewhile(SUBCOMMAND.fullmatch, arguments)]
    names = [word.rpartition("/")[2] for word in prefix]
    if any(map(OPEN_ENDED.fullmatch, names)):
        return None
    if len(prefix) > 1 and not RUNNERS.fullmatch(names[-1]):
        return " ".join(prefix)
    has_operand = any(not word.startswith("-") for word in words[len(prefix) :])
    is_own_script = program.startswith("./") and not RUNNERS.fullmatch(names[-1])
    return " ".join(words) if has_operand or is_own_script else None
