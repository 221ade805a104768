"""What anyy itself tells the model: how its tools work, and the news ahead of a message."""

from collections.abc import Callable, Iterable
from datetime import datetime

from anyy.conversation.entries import Attachment
from anyy.conversation.prompt import Sections, digest
from anyy.conversation.state import SessionState

SCHEDULED_NOTE = (
    "This session is a run of a schedule that exists already, and its prompt is due now. "
    "The user may be away, and will be shown your answer."
)
STOPPED_NOTE = "The user stopped your last reply before its end."


def tool_guide(state: SessionState, system_name: str) -> str:
    lines = [
        "# Your tools",
        f"They run on the user's {system_name} machine. The working folder is {state.cwd}.",
        "Where a call needs the user's approval, anyy asks for it.",
        "In a message, `@path` names a file, and a leading <context> block is from anyy.",
    ]
    if state.parent:
        lines.append("You help another agent, which sees only your last message. Report all there.")
    elif state.is_unattended:
        lines.append(SCHEDULED_NOTE)
    return "\n".join(lines)


def changes(known: dict[str, str], sections: Sections) -> list[str]:
    """Tell the model how the sections differ from the ones that it last saw."""
    changed = [
        f"“{title}” now reads:\n{text}"
        for title, text in sections.items()
        if known.get(title) != digest(text)
    ]
    return changed + [f"“{title}” is now empty." for title in known if title not in sections]


def copies_note(files: Iterable[Attachment], path_of: Callable[[str], object]) -> str:
    lines = (f"{file.name}: {path_of(file.hash)}" for file in files)
    return "\n".join(["Tools can read these copies of the attachments. Never change them.", *lines])


def clock_note(now: float) -> str:
    return datetime.fromtimestamp(now).astimezone().strftime("It is %A, %Y-%m-%d, %H:%M %Z.")


def preamble(notes: list[str]) -> str:
    return "<context>\n" + "\n\n".join(notes) + "\n</context>\n\n" if notes else ""
