from typing import Annotated, Literal

from anyy.conversation.state import Codemode
from anyy.profile.settings.section import Section, about

Names = tuple[str, ...]


class ToolSettings(Section, frozen=True):
    """What the agent may do without asking. Approving with "always" adds to these lists."""

    approval: Annotated[Literal["ask", "allow"], about("`allow` skips approvals.")] = "ask"
    enabled: Annotated[Names | None, about("The tools to offer; all by default.")] = None
    allow_commands: Annotated[Names, about("Command prefixes that need no approval.")] = ()
    allow_hosts: Annotated[Names, about("Hosts that `web_fetch` may ask.")] = ()
    allow_writes: Annotated[Names, about("Folders in which writes need no approval.")] = ()
    allow_tools: Annotated[Names, about("MCP and plugin tools that need no approval.")] = ()
    codemode: Annotated[Codemode, about("Let the model call tools from Python.")] = "off"
