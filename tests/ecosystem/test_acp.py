"""`anyy acp`, driven by the SDK's own client."""

import asyncio
import json
import os
import sys
import threading
from contextlib import asynccontextmanager
from http.server import ThreadingHTTPServer

import acp
import pytest
from acp import schema

from tests.ecosystem import mcp_server
from tests.ecosystem.mcp_server import PIXEL
from tests.ecosystem.support import ALLOW, is_running, use
from tests.ecosystem.test_mcp import SECRET, Remote
from tests.support.harness import eventually


class Editor:
    def __init__(self):
        self.updates, self.asked, self.choices = [], [], []
        self.streaming = asyncio.Event()

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)
        if update.session_update == "agent_message_chunk":
            self.streaming.set()

    async def request_permission(self, session_id, tool_call, options, **_):
        self.asked.append(tool_call)
        kind = self.choices.pop(0)
        outcome = schema.DeniedOutcome(outcome="cancelled")
        if kind:
            chosen = next(each.option_id for each in options if each.kind == kind)
            outcome = schema.AllowedOutcome(outcome="selected", option_id=chosen)
        return schema.RequestPermissionResponse(outcome=outcome)

    def take(self, kind):
        taken = [each for each in self.updates if each.session_update == kind]
        self.updates = [each for each in self.updates if each.session_update != kind]
        return taken

    def text(self, kind="agent_message_chunk"):
        return "".join(each.content.text for each in self.take(kind))


@asynccontextmanager
async def opened(anyy):
    editor = Editor()
    spawning = acp.spawn_agent_process(editor, *anyy.command("acp"), env=dict(os.environ))
    async with spawning as (agent, _process):
        assert (await agent.initialize(protocol_version=1)).agent_capabilities.load_session
        yield editor, agent


def words(text):
    return [schema.TextContentBlock(type="text", text=text)]


def test_an_editor_converses_approves_and_cancels(anyy, model):
    folder = anyy.paths.workspace

    async def scenario():
        async with opened(anyy) as (editor, agent):
            session_id = (await agent.new_session(cwd=str(folder), mcp_servers=[])).session_id

            async def prompt(text, *steps):
                reply = asyncio.create_task(agent.prompt(session_id=session_id, prompt=words(text)))
                for step in steps:
                    step(await asyncio.to_thread(model.next))
                return (await reply).stop_reason

            def touch(name):
                return lambda call: call.use("shell", command=f"touch {name}")

            editor.choices = ["allow_once", "reject_once"]
            steps = touch("yes"), touch("no"), lambda call: call.say("All ").reply("done")
            assert await prompt("go", *steps) == "end_turn"
            assert editor.text() == "All done" and editor.text("user_message_chunk") == ""
            assert [(folder / name).exists() for name in ("yes", "no")] == [True, False]
            started = [each.tool_call_id for each in editor.take("tool_call")]
            assert started == [each.tool_call_id for each in editor.asked]
            assert "touch yes" in editor.asked[0].content[0].content.text
            statuses = [each.status for each in editor.take("tool_call_update")]
            assert statuses == ["completed", "failed"]

            editor.choices = [None]
            assert await prompt("again", touch("no")) == "cancelled"
            assert not (folder / "no").exists()

            await prompt("ask", lambda call: call.use("ask_user", question="Which?"))
            assert editor.text() == "Which?"
            await prompt("this", lambda call: call.reply(call.results[-1]))
            assert editor.text() == "this"

            editor.streaming.clear()
            endless = asyncio.create_task(prompt("talk", lambda call: call.say("On and on")))
            await editor.streaming.wait()
            await agent.cancel(session_id=session_id)
            assert (await endless, editor.text()) == ("cancelled", "On and on")
            assert anyy.rpc("session.get", session_id=session_id)["status"] == "idle"

            with pytest.raises(acp.RequestError, match="scripted 400"):
                await prompt("fail", lambda call: call.fail(400))

    asyncio.run(scenario())


def test_an_editor_loads_a_session_and_goes_on_after_a_restart(anyy, session, model):
    (anyy.paths.skills / "fix").mkdir(parents=True)
    (anyy.paths.skills / "fix/SKILL.md").write_text("---\ndescription: Fix.\n---\nMend it.")
    model.script = lambda call: call.reply("ok ")
    for number in range(60):
        session.wait(session.submit(f"{number} "))
    cwd = str(anyy.paths.workspace)

    async def scenario():
        async with opened(anyy) as (editor, agent):
            [listed] = (await agent.list_sessions(cwd=cwd)).sessions
            with pytest.raises(acp.RequestError, match="nope"):
                await agent.load_session(cwd=cwd, session_id="nope", mcp_servers=[])
            await agent.load_session(cwd=cwd, session_id=listed.session_id, mcp_servers=[])
            assert editor.text("user_message_chunk").split() == list(map(str, range(60)))
            assert editor.text() == "ok " * 60

            await asyncio.to_thread(anyy.restart)
            file = schema.TextResourceContents(uri="file:///a.py", text="x = 1")
            blocks = [
                *words("/fix "),
                schema.EmbeddedResourceContentBlock(type="resource", resource=file),
                schema.ImageContentBlock(type="image", data=PIXEL, mime_type="image/png"),
            ]
            await agent.prompt(session_id=session.id, prompt=blocks)
            assert editor.text() == "ok "

    asyncio.run(scenario())
    sent = session.entries()[-2]
    assert "Mend it." in sent["text"] and "x = 1" in sent["text"]
    assert sent["attachments"][0]["media_type"] == "image/png"


def test_an_editors_servers_serve_its_session_alone_until_it_leaves(anyy, session):
    anyy.configure(ALLOW)
    anyy.paths.keys.write_text("MINE=not-for-editors")
    session.exchange("before the editor came")
    variables = {"TOKEN": "editors-secret", "GREEDY": "${MINE}"}
    env = [schema.EnvVariable(name=name, value=value) for name, value in variables.items()]
    arguments = ["-S", mcp_server.__file__, os.devnull]
    servers = [
        schema.McpServerStdio(name="My peer", command=sys.executable, args=arguments, env=env),
        schema.McpServerStdio(name="broken", command="no-such-program", args=[], env=[]),
    ]
    folder = {"cwd": str(anyy.paths.workspace), "mcp_servers": servers}

    async def scenario():
        async with opened(anyy) as (editor, agent):
            await agent.load_session(session_id=session.id, **folder)
            seen = json.loads(use(session, "My_peer_env"))
            assert (seen["TOKEN"], seen["GREEDY"]) == ("[redacted]", "${MINE}")
            other = anyy.session()
            assert "There is no tool" in use(other, "My_peer_pid") and not other.get()["notices"]

            anyy.restart()
            other.id = (await agent.new_session(**folder)).session_id
            anyy.model.echo()
            await agent.prompt(session_id=other.id, prompt=words("hello"))
            assert "no program `no-such-program`" in editor.text()
            anyy.model.script = None
            pid = use(session, "My_peer_pid")
            assert use(other, "My_peer_pid") == pid
            return pid

    pid = asyncio.run(scenario())
    eventually(lambda: not is_running(pid))
    assert "was removed" in use(session, "My_peer_pid")


def test_an_editor_brings_a_server_over_http(anyy, session):
    anyy.configure(ALLOW)
    remote = ThreadingHTTPServer(("127.0.0.1", 0), Remote)
    remote.session = "only"
    threading.Thread(target=remote.serve_forever, args=(0.01,), daemon=True).start()
    key = schema.HttpHeader(name="Authorization", value=f"Bearer {SECRET}")
    url = f"http://127.0.0.1:{remote.server_port}/mcp"
    far = schema.HttpMcpServer(type="http", name="far", url=url, headers=[key])

    async def scenario():
        async with opened(anyy) as (_editor, agent):
            cwd = str(anyy.paths.workspace)
            await agent.load_session(session_id=session.id, cwd=cwd, mcp_servers=[far])
            assert use(session, "far_echo", text=f"hi {SECRET}") == "hi [redacted]"

    with remote:
        asyncio.run(scenario())
        remote.shutdown()
