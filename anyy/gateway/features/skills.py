"""Skills: in the system prompt, and as commands for front ends."""

import asyncio
from typing import Any

from anyy.actors.requests import Line, Parameters
from anyy.gateway.connection import Connection
from anyy.gateway.methods import Gateway, method
from anyy.profile import skills


class Expand(Parameters, frozen=True):
    name: Line
    arguments: str | None = None


def prepare(gateway: Gateway) -> None:
    services = gateway.services
    catalogue = skills.Catalogue(services.profile)
    services.profile.section_sources["skills"] = catalogue.sections
    services.toolbox.on_reload.append(catalogue.refresh)
    catalogue.sections("")  # so that the first session already carries any notice


@method("skill.list", "{skills: [{name, description}], problems: [text]}")
async def list_skills(connection: Connection, params: Parameters) -> Any:
    """The profile's skills, and why any could not be loaded."""
    shelf = await asyncio.to_thread(skills.scan, connection.gateway.services.profile.paths)
    return {
        "skills": [
            {"name": skill.name, "description": skill.description}
            for skill in shelf.skills.values()
        ],
        "problems": shelf.problems,
    }


@method("skill.expand", "{text}")
async def expand(connection: Connection, params: Expand) -> Any:
    """The message that `/NAME arguments` stands for. Submit it like any other."""
    shelf = await asyncio.to_thread(skills.scan, connection.gateway.services.profile.paths)
    skill, arguments = shelf.get(params.name), (params.arguments or "").strip()
    command = f"/{skill.name} {arguments}".strip()
    return {"text": f"{command}\n\n{await asyncio.to_thread(skill.instructions, arguments)}"}
