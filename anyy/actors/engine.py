"""Starting the actors, and the way in for the layers above."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from anyy.actors import requests
from anyy.actors.directory import Directory
from anyy.actors.runtime import ask
from anyy.actors.services import Services
from anyy.actors.session.lifecycle import Shutdown
from anyy.conversation import views
from anyy.conversation.entries import Effort, Setting
from anyy.conversation.errors import Invalid
from anyy.conversation.state import SessionState, ToolChoice
from anyy.profile import roles

SHUTDOWN_S = 3


class Engine:
    def __init__(self, services: Services) -> None:
        self.services = services

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Recovers cut-off work at the start. At the end, leaves work to be recovered likewise."""
        directory = self.services.directory = Directory.start(self.services)
        try:
            yield
        finally:
            with suppress(TimeoutError):
                await asyncio.wait_for(ask(directory, Shutdown()), SHUTDOWN_S)
            await directory.stop(block=False)

    def ask(self, request: requests.SessionRequest) -> asyncio.Future[Any]:
        """Requests for one session take effect in the order of these calls."""
        return ask(self.services.directory, request)

    def draft_session(
        self,
        *,
        role: str | None = None,
        model: str | None = None,
        effort: Effort | None = None,
        title: str | None = None,
        cwd: str | None = None,
        tools: tuple[str, ...] | None = None,
    ) -> SessionState:
        """A new chat, checked and seeded from the profile. `open` stores it."""
        services, paths = self.services, self.services.profile.paths
        settings = services.profile.current_settings()
        setting = Setting(model or settings.model, effort or settings.effort)
        services.models.check(setting.model)
        services.toolbox.check(tools or ())
        roles.soul(paths, role or "default")
        now = services.ids.now()
        return SessionState(
            services.ids.session(),
            role or "default",
            _folder(cwd) if cwd else str(paths.workspace),
            setting,
            title=title or "",
            created_at=now,
            active_at=now,
            tools=ToolChoice(tools),
        )

    def open(self, state: SessionState) -> asyncio.Future[views.Session]:
        """Does nothing if the id exists, so a caller with a fixed id may repeat it."""
        return self.ask(requests.Open(state.id, state))


def _folder(typed: str) -> str:
    path = Path(typed if "\0" in typed else os.path.expanduser(typed))
    if not (path.is_absolute() and os.path.isdir(path)):
        raise Invalid(f"{typed[:200]!r} cannot be the working folder. Give a folder's full path.")
    return str(path)
