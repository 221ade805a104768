"""A session as a Markdown document, or as JSON Lines."""

import re
from collections.abc import Iterator, Sequence

from anyy.cli import printing
from anyy.conversation.views import Entry, Session
from anyy.ui.text import harmless, one_line

FENCE = re.compile(r"^ {0,3}(`{3,}(?!.*`)|~{3,})(.*)", re.MULTILINE)
MARKUP = re.compile(r"[\\`*_\[\]<>&#]")
HEADINGS = {"model": "Model changed", "nudge": "Continued", "summary": "Summary"}


def json_lines(session: Session, entries: Sequence[Entry]) -> Iterator[str]:
    """The session, then its entries, as the gateway gives them."""
    for value in (session, *entries):
        yield printing.json_text(value) + "\n"


def markdown(session: Session, entries: Sequence[Entry]) -> Iterator[str]:
    yield f"# {_plain(session['title'] or 'Untitled')}\n\n"
    facts = session["session_id"], session["role"], session["model"]
    yield _plain(" · ".join([*facts, printing.moment(session["created_at"])])) + "\n"
    by_id, previous_id = {entry["entry_id"]: entry for entry in entries}, None
    for entry in entries:
        blocks = [f"## {_plain(_heading(entry))}", *_blocks(entry)]
        if entry["parent_id"] != previous_id:
            blocks[:0] = ["---", _branching(by_id.get(entry["parent_id"] or ""))]
        previous_id = entry["entry_id"]
        yield harmless("".join(f"\n{block}\n" for block in blocks))


def _branching(parent: Entry | None) -> str:
    where = f"after “{parent['text'][:60]}” ({_heading(parent)})" if parent else "from the start"
    return f"*Another branch, {_plain(where)}*"


def _heading(entry: Entry) -> str:
    if "tool" in entry:
        speaker = f"{'Error from' if entry['is_error'] else 'Result of'} {entry['tool']}"
    else:
        speaker = HEADINGS.get(entry["kind"], entry["kind"].capitalize())
    notes = printing.moment(entry["created_at"]), entry.get("ending"), entry["label"]
    return " · ".join(filter(None, [speaker, *notes]))


def _blocks(entry: Entry) -> Iterator[str]:
    if entry["text"]:
        yield _fenced(entry["text"]) if "tool" in entry else _with_fences_closed(entry["text"])
    if diff := entry.get("diff"):
        yield _fenced(diff, "diff")
    for file in entry.get("attachments", ()):
        yield f"Attached: {_plain(file['name'])}"
    for call in entry.get("calls", ()):
        yield f"Calls {_plain(call['name'])}:"
        yield _fenced(call["arguments"], "json")


def _plain(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", one_line(text))


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * (1 + max(map(len, re.findall("`{3,}", text)), default=2))
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _with_fences_closed(text: str) -> str:
    """A reply that was stopped inside a code block must not swallow the rest of the document."""
    opened = ""
    for fence, rest in FENCE.findall(text):
        if not opened:
            opened = fence
        elif fence.startswith(opened) and not rest.strip():
            opened = ""
    return f"{text}\n{opened}" if opened else text
