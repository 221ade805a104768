"""What anyy itself tells the model: how its tools work, and the news ahead of a message."""

from datetime import datetime

from anyy.conversation.prompt import Sections, digest
from anyy.conversation.state import SessionState

SCHEDULED_NOTE = (
    "This session is a run of a schedule that exists already, and its prompt is due now. "
    "The user may be away, and will be shown your answer."
)
NUDGE = "Go on from where you stopped."
CUT_NUDGE = (
    f"Your reply reached the output limit. {NUDGE} "
    "A tool call that was cut off did not run: make it again in smaller parts."
)
STOPPED_NOTE = "The user stopped your last reply before its end."


def tool_guide(state: SessionState, system_name: str, skills_folder: str) -> str:
    lines = [
        "# Your tools",
        f"They run on the user's {system_name} machine. The working folder is {state.cwd}.",
        "Where a call needs the user's approval, anyy asks for it.",
        "In a message, `@path` names a file, and a leading <context> block is from anyy.",
        f"A new skill goes in {skills_folder}/NAME/SKILL.md, "
        "with `name` and `description` as YAML front matter.",
    ]
    if state.parent:
        lines.append("You help another agent, which sees only your last message. Report all there.")
    elif state.is_unattended:
        lines.append(SCHEDULED_NOTE)
    return "\n".join(lines)


def changes(known: dict[str, str], sections: Sections) -> Sections:
    """The sections that differ from the digests of those that the model last saw."""
    every = dict.fromkeys(known, "") | sections
    return {title: text for title, text in every.items() if known.get(title) != digest(text)}


def change_note(title: str, text: str) -> str:
    return f"“{title}” now reads:\n{text}" if text else f"“{title}” is now empty."


def clock_note(now: float) -> str:
    return datetime.fromtimestamp(now).astimezone().strftime("It is %A, %Y-%m-%d, %H:%M %Z.")


def preamble(notes: list[str]) -> str:
    return "<context>\n" + "\n\n".join(notes) + "\n</context>\n\n" if notes else ""
