"""The gateway's side of the embedded model. `worker` describes what the two say."""

import asyncio
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import orjson

from anyy.conversation.limits import MB
from anyy.conversation.replies import ModelError
from anyy.models.decoding import Decoder
from anyy.models.request import Abilities, Sink
from anyy.profile.profile import Profile


class LocalModels:
    """Keeps one model loaded, and gives it one request at a time."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._turn = asyncio.Lock()
        self._worker: Process | None = None
        self._model = ""
        self._abilities: dict[str, Abilities] = {}
        self._request_number = 0
        self._idle_timer: asyncio.TimerHandle | None = None

    async def abilities(self, model: str, sink: Sink) -> Abilities:
        if model not in self._abilities:
            async with self._loaded(model, sink):
                pass
        return self._abilities[model]

    async def stream(
        self, model: str, sink: Sink, _path: str, body: bytes, decoder: Decoder
    ) -> None:
        async with self._loaded(model, sink) as worker:
            assert worker.stdin
            self._request_number += 1
            number = b"%d" % self._request_number
            worker.stdin.write(b"%b %b\n" % (number, body))
            try:
                while not decoder.is_done:
                    tag, data = await self._read(worker)
                    if tag == number:
                        decoder.feed([data])
            finally:
                if not decoder.is_done and not worker.stdin.is_closing():
                    worker.stdin.write(b"cancel\n")

    async def close(self) -> None:
        self._end_worker()
        if self._worker:
            await self._worker.wait()

    @asynccontextmanager
    async def _loaded(self, model: str, sink: Sink) -> AsyncIterator[Process]:
        async with self._turn:
            if self._idle_timer:
                self._idle_timer.cancel()
            if self._worker is None or self._worker.returncode is not None or self._model != model:
                await self.close()
                try:
                    await self._start(model, sink)
                except BaseException:
                    self._end_worker()
                    raise
            assert self._worker
            try:
                yield self._worker
            finally:
                idle_s = self._profile.settings.local.idle_exit_s
                self._idle_timer = asyncio.get_running_loop().call_later(idle_s, self._end_worker)

    async def _start(self, model: str, sink: Sink) -> None:
        with (self._profile.paths.logs / "local-model.log").open("wb") as log:
            self._worker = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "anyy.models.local.worker", model),
                stdin=PIPE,
                stdout=PIPE,
                stderr=log,
                limit=16 * MB,
            )
        self._model = model
        while True:
            tag, data = await self._read(self._worker)
            if tag == b"ready":
                self._abilities[model] = Abilities(**orjson.loads(data))
                sink.progress("")
                return
            if tag == b"failed":
                raise ModelError("setup", orjson.loads(data))
            sink.progress(orjson.loads(data))

    async def _read(self, worker: Process) -> tuple[bytes, bytes]:
        assert worker.stdout
        tag, _, data = (await worker.stdout.readline()).rstrip().partition(b" ")
        if not tag:
            self._end_worker()
            log = self._profile.paths.logs / "local-model.log"
            raise ModelError("transient", f"stopped, perhaps for lack of memory. See {log}.")
        return tag, data

    def _end_worker(self) -> None:
        self._model = ""
        if self._worker:
            with suppress(ProcessLookupError):
                self._worker.kill()
