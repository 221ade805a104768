"""The event loop's way to the database. Queries are functions that take a connection first."""

import asyncio
import queue
from collections.abc import Callable
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

import apsw

from anyy.store.database import READ_ERRORS, Db, explain, open_reader, open_writer
from anyy.store.objects import Objects
from anyy.store.writer import StoreActor, Unwrapped, Write, Written

P = ParamSpec("P")
T = TypeVar("T")
Query = Callable[Concatenate[Db, P], T]


class Store:
    def __init__(self, path: Path, objects: Objects, vfs: str | None = None) -> None:
        self.path = path
        self.objects = objects
        self._vfs = vfs
        self._loop = asyncio.get_running_loop()
        self.wrote = asyncio.Event()  # set by every commit, for the search index
        self._start_writer(open_writer(path, vfs))
        self._loop_reader = open_reader(path, vfs)
        self._spare_readers: queue.SimpleQueue[Db] = queue.SimpleQueue()

    def write(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
        """Resolves once the change is on disk. The query may run twice, but commits once."""
        future: asyncio.Future[T] = self._loop.create_future()
        self._submit(Write(lambda db: query(db, *args, **kwargs), future))
        return future

    def maintain(self, task: Callable[[Db], T]) -> asyncio.Future[T]:
        """Use the write connection outside a transaction, with no write under way."""
        future: asyncio.Future[T] = self._loop.create_future()
        self._submit(Unwrapped(task, future))
        return future

    def peek(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Look up a few rows by key, which is quicker than a trip to a thread."""
        try:
            return query(self._loop_reader, *args, **kwargs)
        except READ_ERRORS as error:
            raise explain(error, self.path) from error

    async def read(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Read from one snapshot, in a thread."""
        return await asyncio.to_thread(self._read, lambda db: query(db, *args, **kwargs))

    def close(self) -> None:
        while not self._spare_readers.empty():
            self._spare_readers.get().close()
        self._loop_reader.close()
        self._stop_writer()

    def _start_writer(self, db: Db) -> None:
        self._writer = StoreActor.start(
            db, lambda outcomes: self._loop.call_soon_threadsafe(self._resolve, outcomes)
        )

    def _submit(self, write: Write) -> None:
        self._writer.tell(write)

    def _stop_writer(self) -> None:
        self._writer.stop()

    def _resolve(self, outcomes: list[Written]) -> None:
        self.wrote.set()
        for future, value, error in outcomes:
            if future.done():
                continue
            if error is None:
                future.set_result(value)
            else:
                future.set_exception(self._explained(error))

    def _explained(self, error: Exception) -> Exception:
        return explain(error, self.path) if isinstance(error, apsw.Error) else error

    def _read(self, query: Callable[[Db], T]) -> T:
        try:
            db = self._spare_readers.get_nowait()
        except queue.Empty:
            db = open_reader(self.path, self._vfs)
        try:
            db.execute("BEGIN")
            return query(db)
        except READ_ERRORS as error:
            raise explain(error, self.path) from error
        finally:
            if db.in_transaction:
                db.execute("ROLLBACK")
            self._spare_readers.put(db)
