from typing import Annotated

from anyy.profile.settings.section import Section, about


class TelegramSettings(Section, frozen=True):
    """The Telegram channel, which runs while an account is paired."""

    role: Annotated[str, about("The role of sessions that start there.")] = "default"
    base_url: Annotated[str, about("The Bot API's server.")] = "https://api.telegram.org"
