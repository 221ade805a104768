"""Gates that hold a real gateway at one step, so that a test can choose the order of a race."""

import asyncio
import threading
from contextlib import contextmanager

from anyy.store.writer import Write
from anyy.tools.tool import tool
from tests.support.model import PATIENCE_S


@contextmanager
def next_commit_held(anyy):
    """Yields a function that returns once a commit has reached the gate."""
    store, reached, opened = anyy.gateway.services.store, threading.Event(), threading.Event()

    def submit(write):
        del store._submit

        def apply(db):
            reached.set()
            opened.wait(PATIENCE_S)
            return write.apply(db)

        store._submit(Write(apply, write.ticket))

    def wait():
        assert reached.wait(PATIENCE_S)

    store._submit = submit
    try:
        yield wait
    finally:
        anyy.rpc("gateway.status")  # what was sent before this is in a mailbox now
        opened.set()


class GatedTool:
    """The tool `gated`, which runs until the test opens it, even if it is stopped."""

    def __init__(self, anyy):
        self.runs = 0
        self.started, self.stopped, self._opened = (threading.Event() for _ in range(3))

        @tool(asks_first=False)
        async def gated() -> str:
            """Waits for the test."""
            self.runs += 1
            self.started.set()
            try:
                await asyncio.to_thread(self._opened.wait, PATIENCE_S)
            except asyncio.CancelledError:
                self.stopped.set()
                await asyncio.to_thread(self._opened.wait, PATIENCE_S)
                raise
            return "through"

        anyy.gateway.services.toolbox.add(gated)

    def call(self, model):
        model.next().use("gated")
        assert self.started.wait(PATIENCE_S)

    def open_when_stopped(self):
        threading.Thread(target=lambda: (self.stopped.wait(PATIENCE_S), self.open())).start()

    def open(self):
        self._opened.set()
