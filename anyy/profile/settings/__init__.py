"""`config.toml`: its shape, and reading it."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from anyy.conversation.entries import Effort
from anyy.conversation.errors import Invalid
from anyy.conversation.validation import validate
from anyy.profile.settings.channels import TelegramSettings
from anyy.profile.settings.limits import BudgetSettings, LimitSettings
from anyy.profile.settings.mcp import McpServer
from anyy.profile.settings.models import (
    LocalSettings,
    ProviderSettings,
    RetrySettings,
    TransportSettings,
    VirtualModel,
)
from anyy.profile.settings.section import Section, about
from anyy.profile.settings.tools import ToolSettings

STARTER_MODEL = "local/HuggingFaceTB/SmolLM2-360M-Instruct"


class GatewaySettings(Section, frozen=True):
    """Read when the gateway starts."""

    port: (
        Annotated[int, about("By default a free port, chosen once and kept.", ge=1, le=65_535)]
        | None
    ) = None


class Settings(Section, frozen=True):
    """Defaults for new sessions."""

    model: Annotated[str, about("`PROVIDER/MODEL`, or a virtual model's name.")] = STARTER_MODEL
    effort: Annotated[Effort | None, about("How hard a reasoning model thinks.")] = None
    gateway: GatewaySettings = GatewaySettings()
    providers: dict[str, ProviderSettings] = {}
    virtual_models: dict[str, VirtualModel] = {}
    local: LocalSettings = LocalSettings()
    retry: RetrySettings = RetrySettings()
    transport: TransportSettings = TransportSettings()
    tools: ToolSettings = ToolSettings()
    limits: LimitSettings = LimitSettings()
    budgets: BudgetSettings = BudgetSettings()
    mcp: dict[str, McpServer] = {}
    telegram: TelegramSettings = TelegramSettings()


@lru_cache(maxsize=4)
def parse(text: str, path: Path) -> Settings:
    try:
        return validate(tomllib.loads(text), Settings, any_case=True)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        cause = str(error).replace("end of document", f"line {len(text.splitlines())}")
        raise Invalid(f"{path} is not valid TOML: {cause}. Correct that line.") from None
    except Invalid as error:
        raise Invalid(f"{path}, line {_line_of(error.data['field'], text)}: {error}") from None


def _line_of(field: str, text: str) -> int:
    """Follow a dotted path through the text: each name is sought after the one before it."""
    position = 0
    for name in re.findall(r"[\w-]+", re.sub(r"\[.*?\]", "", field)):
        key = re.compile(rf"^[^#\n]*?(?<![\w-])({re.escape(name)})[\"']?\s*[=.\]]", re.I | re.M)
        if found := key.search(text, text.rfind("\n", 0, position) + 1):
            position = found.start(1)
    return text.count("\n", 0, position) + 1
