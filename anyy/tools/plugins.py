"""Tools from installed packages, through the `anyy.tools` entry point group."""

import logging
from importlib.metadata import entry_points

from anyy.profile.profile import Profile
from anyy.tools import secrets
from anyy.tools.tool import Tool, tools_in

log = logging.getLogger(__name__)

GROUP = "anyy.tools"


def load(profile: Profile) -> list[tuple[str, Tool]]:
    """Each tool, after the name of its plugin. An entry point names a tool, or a module of them."""
    found = []
    for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
        try:
            target = point.load()
            tools = [target] if isinstance(target, Tool) else tools_in(target)
            if not tools:
                raise TypeError(f"`{point.value}` has no function marked with `@tool()`")
        except (Exception, SystemExit) as error:
            log.error(
                "Plugin %r failed to load\n%s", point.name, secrets.redacted_traceback(profile)
            )
            cause = secrets.redact(f"{type(error).__name__}: {error}", profile)
            profile.problems[f"plugin.{point.name}"] = (
                f"The plugin {point.name} is not loaded ({cause}). "
                f"Mend or uninstall it, and restart the gateway. See {profile.paths.log}."
            )
        else:
            found += [(point.name, each) for each in tools]
    return found
