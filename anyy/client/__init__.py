"""The Python client. `Client` blocks; `anyy.client.aio.AsyncClient` is for asyncio."""

from anyy.client import calls
from anyy.client.blocking import Client
from anyy.client.wire import Disconnected, NoGateway

__all__ = ["Client", "Disconnected", "NoGateway", "calls"]
