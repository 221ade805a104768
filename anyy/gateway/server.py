"""Starts the store, the sessions and the server in that order, and stops them in reverse."""

import asyncio
import gc
import logging
import os
import resource
import secrets
import signal
import socket
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from logging.handlers import RotatingFileHandler

import orjson
import uvloop
from websockets.asyncio.server import serve

from anyy import __version__
from anyy.actors.engine import Engine
from anyy.actors.services import Services
from anyy.conversation import limits
from anyy.conversation.errors import Failed
from anyy.conversation.ids import Ids
from anyy.gateway import access, features, listening
from anyy.gateway.connection import Connection
from anyy.gateway.methods import Gateway
from anyy.models.models import Models
from anyy.profile import files, lock
from anyy.profile.paths import ProfilePaths
from anyy.profile.profile import Profile
from anyy.store import tree
from anyy.store.objects import Objects
from anyy.store.store import Store
from anyy.tools.toolbox import Toolbox

log = logging.getLogger(__name__)

LOG_BYTES = 5 * limits.MB
LOG_FILES_KEPT = 3
CLOSE_TIMEOUT_S = 0.5
EXIT_WITHIN_S = 4.5
OPEN_FILES = 8_192


def run(paths: ProfilePaths, on_ready: Callable[[str], None]) -> None:
    """Serve until SIGTERM or SIGINT."""
    with lock.hold(paths):
        paths.address.unlink(missing_ok=True)
        _prepare_process(paths)
        try:
            uvloop.run(_serve_until_signalled(paths, on_ready))
        except OSError as error:
            raise Failed(f"The gateway cannot use {paths.root}: {error}.") from error


async def _serve_until_signalled(paths: ProfilePaths, on_ready: Callable[[str], None]) -> None:
    loop, signalled = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, signalled.set)
    lock.sign(paths)
    async with running(paths) as gateway:
        gc.freeze()  # the collector need never look at what start-up made
        log.info("anyy %s serves on port %d", __version__, gateway.port)
        on_ready(url_of(gateway))
        await signalled.wait()
        # Whatever hangs now, ending abruptly is safe: all that was acknowledged is on disk.
        signal.setitimer(signal.ITIMER_REAL, EXIT_WITHIN_S)
    log.info("Stopped")


@asynccontextmanager
async def running(paths: ProfilePaths, vfs: str | None = None) -> AsyncIterator[Gateway]:
    """The caller holds the profile's lock."""
    async with AsyncExitStack() as stack:
        profile = Profile(paths)
        store = Store(paths.database, Objects(paths.objects), vfs)
        stack.callback(store.close)
        listener = stack.enter_context(listening.listen(profile))
        models = Models(profile, store.objects)
        stack.push_async_callback(models.close)

        toolbox = Toolbox(profile)
        stack.push_async_callback(toolbox.close)

        modules = features.load()
        services = Services(profile, store, models, toolbox, Ids(store.peek(tree.last_id)))
        gateway = Gateway(Engine(services), secrets.token_urlsafe(32), listener.getsockname()[1])
        for module in modules:
            if prepare := getattr(module, "prepare", None):
                prepare(gateway)
        await stack.enter_async_context(gateway.engine.running())
        for module in modules:
            if work := getattr(module, "running", None):
                await stack.enter_async_context(work(gateway))
        await stack.enter_async_context(_serving(gateway, listener))

        address = {"url": url_of(gateway), "token": gateway.token, "pid": os.getpid()}
        files.write_durably(paths.address, orjson.dumps(address))
        stack.callback(paths.address.unlink, missing_ok=True)
        yield gateway


def url_of(gateway: Gateway) -> str:
    return f"ws://{listening.LOOPBACK}:{gateway.port}{access.RPC_PATH}"


@asynccontextmanager
async def _serving(gateway: Gateway, listener: socket.socket) -> AsyncIterator[None]:
    server = await serve(
        lambda websocket: Connection(gateway, websocket).serve(),
        sock=listener,
        backlog=listening.BACKLOG,
        process_request=partial(access.screen, gateway),
        max_size=limits.FRAME_BYTES,
        compression=None,
        ping_interval=None,  # on loopback a dead peer closes its socket
        close_timeout=CLOSE_TIMEOUT_S,
        server_header=None,
    )
    try:
        yield
    finally:
        server.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(server.wait_closed(), CLOSE_TIMEOUT_S)


def _prepare_process(paths: ProfilePaths) -> None:
    handler = RotatingFileHandler(
        paths.log, maxBytes=LOG_BYTES, backupCount=LOG_FILES_KEPT, encoding="utf-8"
    )
    logging.basicConfig(
        handlers=[handler], format="%(asctime)s %(levelname)s %(name)s: %(message)s"
    )
    logging.getLogger("anyy").setLevel(logging.INFO)

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(OPEN_FILES, hard)), hard))

    # The store's thread needs the interpreter back after every statement.
    sys.setswitchinterval(0.0005)
    gc.set_threshold(20_000)
    # glibc keeps freed blocks up to the largest that it has seen freed. Without this, each request
    # of a long session takes its memory from the kernel again, which doubles its first-token time.
    bytes(4 * limits.MB)
