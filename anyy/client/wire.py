"""What both clients share: finding the gateway, and JSON-RPC frames."""

from typing import Any, Generic, NamedTuple, TypeVar

import orjson

from anyy.conversation import errors, limits
from anyy.profile import lock
from anyy.profile.paths import ProfilePaths

T = TypeVar("T")

Event = dict[str, Any]  # a notification's params, with its `method` added


class NoGateway(errors.AnyyError):
    def __init__(self, paths: ProfilePaths) -> None:
        start, stop = paths.command("gateway start"), paths.command("gateway stop")
        if pid := lock.gateway_pid(paths):
            super().__init__(
                f"The gateway (pid {pid}) does not answer. Run `{stop}`, then `{start}`."
            )
        else:
            super().__init__(f"No gateway is running. Run `{start}`.")


class Disconnected(errors.AnyyError):
    def __init__(self) -> None:
        super().__init__("The connection to the gateway was lost.")


class Call(NamedTuple, Generic[T]):
    """A request whose result has type T."""

    method: str
    params: dict[str, Any]


class Address(NamedTuple):
    url: str
    token: str
    pid: int

    def options(self) -> dict[str, Any]:
        return {
            "additional_headers": {"Authorization": f"Bearer {self.token}"},
            "proxy": None,
            "compression": None,
            "max_size": None,
            "ping_interval": None,
            "close_timeout": 1,
        }


def find_gateway(paths: ProfilePaths) -> Address:
    """A `gateway.json` counts only while the lock is held: a killed gateway leaves it behind."""
    try:
        if lock.is_held(paths):
            found = orjson.loads(paths.address.read_bytes())
            return Address(found["url"], found["token"], found["pid"])
    except (OSError, ValueError, LookupError, TypeError):
        pass
    raise NoGateway(paths)


def encode(request_id: int, call: Call[Any]) -> bytes:
    request = {"jsonrpc": "2.0", "id": request_id, "method": call.method, "params": call.params}
    try:
        frame = orjson.dumps(request)
    except orjson.JSONEncodeError as error:
        raise errors.Invalid(f"Cannot send that ({error}). Use valid UTF-8 text.") from None
    if len(frame) > limits.FRAME_BYTES:
        raise errors.TooLarge(
            f"The request is {len(frame) / limits.MB:.0f} MB when encoded, and the limit is "
            f"{limits.FRAME_BYTES // limits.MB} MB. Send less at once."
        )
    return frame


def result_of(reply: dict[str, Any]) -> Any:
    if error := reply.get("error"):
        data = dict(error.get("data") or {})
        raise errors.BY_KIND.get(data.pop("kind", ""), errors.Failed)(error["message"], **data)
    return reply["result"]


def event_of(notification: dict[str, Any]) -> Event:
    event: Event = notification["params"]
    event["method"] = notification["method"]
    return event
