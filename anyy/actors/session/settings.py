"""A session's own settings: model, tools, title and goal."""

from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from anyy.actors import requests
from anyy.actors.session.actor import handles
from anyy.actors.session.live import Live
from anyy.conversation import views
from anyy.conversation.entries import Entry
from anyy.conversation.errors import Conflict, Invalid
from anyy.conversation.state import Goal
from anyy.profile import roles


@handles(requests.SetModel, needs_context=False)
async def set_model(live: Live, request: requests.SetModel) -> views.Session:
    state = live.state
    if request.model is not None:
        live.services.models.check(request.model)
    effort = state.setting.effort if request.effort is UNSET else request.effort
    setting = replace(state.setting, model=request.model or state.setting.model, effort=effort)
    if setting != state.setting:
        live.conversation.touch().setting = setting
        live.operation.compacted = False
        # The entry is what lets a later navigation come back to this choice.
        if state.head_id is not None:
            text = f"{setting.model}, effort {effort}" if effort else setting.model
            live.conversation.append(Entry("model", text))
    return live.view()


@handles(requests.ConfigureTools, needs_context=False)
async def configure_tools(live: Live, request: requests.ConfigureTools) -> views.Session:
    live.require_idle("change its tools")
    if live.queues.inputs:
        raise Conflict("Cannot change the tools while inputs wait. Continue, or clear the queue.")
    choice = live.state.tools
    if request.tools is not UNSET:
        live.services.toolbox.check(request.tools or ())
        choice = replace(choice, names=request.tools)
    if request.codemode is not UNSET:
        choice = replace(choice, codemode=request.codemode)
    if choice != live.state.tools:
        state = live.conversation.touch()
        state.tools, state.prompt_stale = choice, True
    return live.view()


@handles(requests.Reload, needs_context=False)
async def reload(live: Live, _request: requests.Reload) -> views.Session:
    """Settings, role, prompt resources, tools: an error leaves the steps before it in place."""
    live.require_idle("reload")
    profile = live.services.profile
    profile.read_settings()
    live.conversation.touch().prompt_stale = True
    await live.commit()
    roles.soul(profile.paths, live.state.role)
    profile.sections(live.state.cwd)
    live.services.toolbox.reload()
    return live.view()


@handles(requests.Rename, needs_context=False)
async def rename(live: Live, request: requests.Rename) -> views.Session:
    title = " ".join(request.title.split())
    if not title:
        raise Invalid("The title is empty. Write one.")
    live.conversation.touch().title = title
    return live.view()


@handles(requests.MarkRead, needs_context=False)
async def mark_read(live: Live, _request: requests.MarkRead) -> views.Session:
    if live.state.unread:
        live.conversation.touch().unread = False
    return live.view()


@handles(requests.ManageGoal, needs_context=False)
async def manage_goal(live: Live, request: requests.ManageGoal) -> Any:
    goal = live.state.goal
    match request.action:
        case "set":
            if not (request.text and request.text.strip()):
                raise Invalid("Setting a goal needs `text`.")
            goal = Goal(request.text, "active")
        case "pause" | "resume":
            if goal is None:
                raise Conflict("This session has no goal. Set one first.")
            goal = Goal(goal.text, "paused" if request.action == "pause" else "active")
        case "clear":
            goal = None
    if goal != live.state.goal:
        live.conversation.touch().goal = goal
    return {"goal": goal and {"text": goal.text, "state": goal.state}}
