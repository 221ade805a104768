from typing import Annotated, Literal

from anyy.conversation.state import Codemode
from anyy.profile.settings.section import Section, about

Names = tuple[str, ...]

# Where each kind of grant is kept once it holds always.
GRANT_LISTS = {
    "command": "allow_commands",
    "host": "allow_hosts",
    "writes": "allow_writes",
    "tool": "allow_tools",
}


class SearchSettings(Section, frozen=True):
    """`web_search` is offered once `engine` is set."""

    engine: Annotated[Literal["searxng", "brave"] | None, about("The service to ask.")] = None
    url: Annotated[str | None, about("Its address; SearXNG needs one.")] = None
    api_key_env: Annotated[str, about("The variable that holds Brave's key.")] = "BRAVE_API_KEY"


class ToolSettings(Section, frozen=True):
    """What the agent may do without asking. Approving with "always" adds to these lists."""

    approval: Annotated[Literal["ask", "allow"], about("`allow` skips approvals.")] = "ask"
    enabled: Annotated[Names | None, about("The tools to offer; all by default.")] = None
    allow_commands: Annotated[Names, about("Command prefixes that need no approval.")] = ()
    allow_hosts: Annotated[
        Names,
        about("Hosts that `web_fetch` asks without approval. A private address must be listed."),
    ] = ()
    allow_writes: Annotated[Names, about("Folders in which writes need no approval.")] = ()
    allow_tools: Annotated[
        Names, about("`web_search`, MCP and plugin tools that need no approval.")
    ] = ()
    codemode: Annotated[Codemode, about("Let the model call tools from Python.")] = "off"
    search: SearchSettings = SearchSettings()
