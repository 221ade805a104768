"""Where a navigation or a fork leads."""

from typing import Any, Self

from anyy.conversation import present, views
from anyy.conversation.entries import Entry, Setting, Value


class Destination(Value, frozen=True):
    head_id: int | None
    setting: Setting
    message: Entry | None = None  # the user's, handed back to be revised

    @classmethod
    def after(cls, entry: Entry) -> Self:
        return cls(entry.id, entry.setting)

    @classmethod
    def before(cls, entry: Entry) -> Self:
        return cls(entry.parent_id, entry.setting, entry if entry.kind == "user" else None)

    def reached(self, session: views.Session) -> dict[str, Any]:
        message = self.message
        return {
            "session": session,
            "editor_text": message.text if message else None,
            "editor_attachments": present.attachments(message.attachments if message else ()),
        }
