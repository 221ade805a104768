from typing import Annotated

from anyy.profile.settings.section import Section, about


class McpServer(Section, frozen=True):
    """An MCP server: give `command` or `url`."""

    command: Annotated[str | None, about("A program that serves on stdio.")] = None
    args: Annotated[tuple[str, ...], about("Its arguments.")] = ()
    url: Annotated[str | None, about("A streamable HTTP endpoint.")] = None
