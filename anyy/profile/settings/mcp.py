from typing import Annotated

from anyy.profile.settings.section import Section, about


class McpServer(Section, frozen=True):
    """An MCP server: give `command` or `url`. `${NAME}` in any text is a variable from `.env`."""

    command: Annotated[str | None, about("A program that serves on stdio.")] = None
    args: Annotated[tuple[str, ...], about("Its arguments.")] = ()
    env: Annotated[dict[str, str], about("Variables for it, beyond `PATH` and the like.")] = {}
    cwd: Annotated[str | None, about("Its folder; by default the profile's workspace.")] = None
    url: Annotated[str | None, about("A streamable HTTP endpoint.")] = None
    headers: Annotated[dict[str, str], about("Sent with each request to `url`.")] = {}
    enabled: Annotated[bool, about("False keeps the table and offers no tools.")] = True
    timeout_s: Annotated[float, about("The longest a call or a start may take.", gt=0)] = 120
    start_wait_s: Annotated[
        float, about("How long a first message waits for its tools before going on.", ge=0)
    ] = 15

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url):
            raise ValueError("Give either `command` or `url`")
