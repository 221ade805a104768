import asyncio


class Bell(asyncio.Event):
    """A subscriber to feeds that notes only that something has happened."""

    def send(self, _frame: bytes, /) -> None:
        self.set()
