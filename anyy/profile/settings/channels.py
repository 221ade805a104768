from typing import Annotated

from anyy.profile.settings.section import Section, about


class TelegramSettings(Section, frozen=True):
    """The Telegram channel."""

    enabled: Annotated[bool, about("Poll Telegram for messages.")] = False
