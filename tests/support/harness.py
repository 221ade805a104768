"""A scratch profile with a real gateway, in a thread or in a process of its own."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress

import uvloop

from anyy.client import Client, NoGateway, launch
from anyy.client.wire import Call, find_gateway
from anyy.gateway import server
from anyy.profile import lock
from anyy.profile.paths import ProfilePaths
from tests.support.model import PATIENCE_S

CONFIG = """\
model = "test/m"
{settings}
[providers.test]
base_url = "{url}"
{provider}
"""
QUICK_RETRIES = "[retry]\nbase_delay_s = 0.01\n"


def eventually(condition):
    """For what no event announces, such as the end of a process."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


class Harness:
    def __init__(self, home, model):
        self.model = model
        self.paths = ProfilePaths("default", home)
        self.paths.create()
        self.gateway = None  # the objects of a gateway that runs in a thread
        self._clients = []
        self._stop_thread = None
        self.configure()

    def configure(self, settings="", provider=""):
        """`settings` is TOML. `provider` goes into the scripted provider's table."""
        if "[retry]" not in settings:
            settings += f"\n{QUICK_RETRIES}"
        text = CONFIG.format(settings=settings, url=self.model.url, provider=provider)
        draft = self.paths.root / "config.draft"
        draft.write_text(text)
        draft.replace(self.paths.config)

    def start(self, vfs=None):
        """In a thread, which is quick. `start_process` gives a gateway that can be killed."""
        ready = Future()

        async def serve():
            loop, stopping = asyncio.get_running_loop(), asyncio.Event()
            async with server.running(self.paths, vfs) as self.gateway:
                ready.set_result(lambda: loop.call_soon_threadsafe(stopping.set))
                await stopping.wait()

        def run():
            try:
                with lock.hold(self.paths):
                    uvloop.run(serve())
            except Exception as error:
                ready.set_exception(error)

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        signal_stop = ready.result(PATIENCE_S)
        self._stop_thread = lambda: (signal_stop(), thread.join(PATIENCE_S))
        self.client = self.connect()
        return self

    def start_process(self):
        self.client = launch.connect(self.paths)
        self._clients.append(self.client)
        return self

    def kill(self):
        pid = find_gateway(self.paths).pid
        assert pid != os.getpid(), "only a gateway from start_process can be killed"
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: not lock.is_held(self.paths))

    def stop(self):
        while self._clients:
            self._clients.pop().close()
        if stop_thread := self._stop_thread:
            self._stop_thread = None
            stop_thread()
        else:
            with suppress(NoGateway):
                launch.stop(self.paths)

    def restart(self):
        self.stop()
        return self.start()

    def connect(self):
        self._clients.append(Client(self.paths))
        return self._clients[-1]

    def rpc(self, method, /, **params):
        return self.client.send(Call(method, params), PATIENCE_S)

    def session(self, **params):
        return Conversation(self, self.rpc("session.create", **params)["session_id"])

    def run(self, *arguments, stdin="", **options):
        """The real command, in a process of its own."""
        return subprocess.run(
            self.command(*arguments),
            input=stdin,
            capture_output=True,
            text=isinstance(stdin, str),
            **{"timeout": 60, "cwd": self.paths.workspace} | options,
        )

    def spawn(self, *arguments):
        pipe = subprocess.PIPE
        return subprocess.Popen(
            self.command(*arguments), stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, text=True
        )

    def command(self, *arguments):
        return [sys.executable, "-m", "anyy", *map(str, arguments)]


class Conversation:
    """One session, through the harness's current client."""

    def __init__(self, harness, session_id):
        self.harness = harness
        self.id = session_id

    def rpc(self, method, /, **params):
        return self.harness.rpc(f"session.{method}", session_id=self.id, **params)

    def begin(self, method, /, **params):
        """Send a request. Call what this returns to get the reply."""
        client = self.harness.client
        pending = client.begin(Call(f"session.{method}", {"session_id": self.id, **params}))
        return lambda: client.result(pending, PATIENCE_S)

    def submit(self, text, **params):
        return self.rpc("submit", text=text, **params)["submission_id"]

    def steer(self, text):
        return self.submit(text, queue="steering")

    def wait(self, submission_id):
        return self.harness.rpc("session.wait", submission_id=submission_id)

    def exchange(self, text, answer="ok", **reply):
        """One whole turn. Returns the model call."""
        submission = self.submit(text)
        call = self.harness.model.next()
        call.reply(answer, **reply)
        assert self.wait(submission)["outcome"] == "completed"
        return call

    def get(self):
        return self.rpc("get")

    def entries(self):
        return self.rpc("history", limit=500)["entries"]

    def transcript(self):
        return [(entry["kind"], entry["text"]) for entry in self.entries()]

    def waiting(self):
        queues = self.rpc("queue.list")
        return [each["text"] for each in queues["steering"] + queues["follow_up"]]

    def follow(self):
        return Follower(self.harness.connect(), self.id)

    def until(self, status):
        """Returns the session once it has that status."""
        follower = self.follow()
        while follower.session["status"] != status:
            follower.next("state")
        follower.client.close()
        return follower.session


class Follower:
    """A subscriber that keeps the transcript as a front end would."""

    def __init__(self, client, session_id):
        self.client = client
        snapshot = client.call("session.subscribe", session_id=session_id)
        self.session, self.entries = snapshot["session"], snapshot["entries"]
        self.partial = snapshot["partial"]
        self.events = []

    def next(self, kind):
        while True:
            event = self.client.next_event(PATIENCE_S)
            self._apply(event)
            if event["type"] == kind:
                return event

    def until_text(self, text):
        while self.partial != text:
            self.next("delta")

    def _apply(self, event):
        self.events.append(event)
        if event["type"] == "state":
            self.session = event["session"]
        elif event["type"] == "delta":
            self.partial += event["text"]
        elif event["type"] == "entry":
            self.entries.append(event["entry"])
        if event["type"] == "reset" or event.get("entry", {}).get("kind") == "assistant":
            self.partial = ""
