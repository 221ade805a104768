"""A scripted Chat Completions server, in a process of its own.

The newest user message says what to stream: see `prompt` and `tool_prompt`. Every token is an
event of its own, in the shape that OpenAI sends.
"""

import asyncio
import base64
import itertools
import random
import re
import sys
from functools import lru_cache

import orjson
import uvloop

WORDS = ["river", "of", "stone", "the", "lantern", "quietly", "a", "harbour", "turns", "north"]
DIRECTIVE = re.compile(rb"@@reply ([\w-]+) (\d+) ([\d.]+)(?: (\d+) ([\w=-]+))?")
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
BUSY = b"HTTP/1.1 503 Busy\r\nContent-Length: 4\r\n\r\nbusy"
NOT_FOUND = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
SUMMARY_PROMPT = b"You write the notes"

_call_ids = itertools.count()


def prompt(name: str, tokens: int = 200, gap_ms: float = 0) -> str:
    """A message whose reply is `reply(name, tokens)`."""
    return f"@@reply {name} {tokens} {gap_ms}"


def tool_prompt(name: str, tool: str, arguments: object, rounds: int = 1, tokens: int = 5) -> str:
    """Like `prompt`, after that many calls. `{n}` in the arguments becomes the call's number."""
    call = base64.urlsafe_b64encode(orjson.dumps([tool, arguments])).decode()
    return f"{prompt(name, tokens)} {rounds} {call}"


def reply(name: str, tokens: int = 200) -> str:
    return name + "".join(map(_word, range(1, tokens)))


def _word(index: int) -> str:
    return f" {WORDS[index * 7 % len(WORDS)]}"


def _event(data: bytes) -> bytes:
    return b"%x\r\ndata: %b\n\n\r\n" % (len(data) + 8, data)


def _chunk(delta: object = None, finish_reason: str | None = None, **more: object) -> bytes:
    choice = {"index": 0, "delta": delta or {}, "logprobs": None, "finish_reason": finish_reason}
    chunk = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return _event(orjson.dumps({**chunk, "choices": [choice], **more}))


@lru_cache
def _word_events(tokens: int) -> list[bytes]:
    return [_chunk({"content": _word(index)}) for index in range(1, tokens)]


def _ending(reason: str, body: bytes, tokens: int) -> bytes:
    usage = {"prompt_tokens": len(body) // 5, "completion_tokens": tokens}
    usage["total_tokens"] = sum(usage.values())
    last = _chunk(finish_reason=reason) + _chunk(choices=[], usage=usage)
    return last + _event(b"[DONE]") + b"0\r\n\r\n"


class Exchange(asyncio.Protocol):
    def __init__(self, failure_rate: float) -> None:
        self._failure_rate = failure_rate
        self._parts: list[bytes] = []
        self._missing: int | None = None  # of the body, once the head is read

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        """A long body is copied only once, since this server's time counts for every client."""
        if self._missing is None:
            head, is_whole, data = b"".join([*self._parts, data]).partition(b"\r\n\r\n")
            self._parts = [] if is_whole else [head]
            if not is_whole:
                return
            length = re.search(rb"(?i)content-length: (\d+)", head)
            self._missing = int(length[1]) if length else 0
        self._parts.append(data)
        self._missing -= len(data)
        if self._missing <= 0:
            body, self._parts, self._missing = b"".join(self._parts), [], None
            self._respond(body) if body else self._transport.write(NOT_FOUND)

    def _respond(self, body: bytes) -> None:
        if random.random() < self._failure_rate:
            self._transport.write(random.choice([BUSY, HEAD + _chunk({"content": "cut"})]))
            self._transport.close()
            return
        found = DIRECTIVE.match(body, max(0, body.rfind(b"@@reply")))
        if found is None or SUMMARY_PROMPT in body[:1_000]:
            found = DIRECTIVE.match(prompt("notes", 50).encode())
        name, tokens, gap_s = found[1].decode(), int(found[2]), float(found[3]) / 1000
        calls_made = body.count(b'"tool_call_id"', found.end())
        if found[4] and calls_made < int(found[4]):
            self._call_tool(found[5], calls_made, body)
            return
        first = HEAD + _chunk({"role": "assistant", "content": name})
        events = [*_word_events(tokens), _ending("stop", body, tokens)]
        if gap_s:
            self._transport.write(first)
            self._pace(iter(events), asyncio.get_running_loop().time(), gap_s)
        else:
            self._transport.write(first + b"".join(events))

    def _call_tool(self, encoded: bytes, number: int, body: bytes) -> None:
        tool, arguments = orjson.loads(base64.urlsafe_b64decode(encoded))
        text = orjson.dumps(arguments).decode().replace("{n}", str(number))
        call = {"index": 0, "id": f"call_{next(_call_ids)}", "type": "function"}
        delta = {"tool_calls": [{**call, "function": {"name": tool, "arguments": text}}]}
        self._transport.write(HEAD + _chunk(delta) + _ending("tool_calls", body, 10))

    def _pace(self, events, due: float, gap_s: float) -> None:
        def send() -> None:
            if not self._transport.is_closing() and (event := next(events, None)):
                self._transport.write(event)
                self._pace(events, due + gap_s, gap_s)

        asyncio.get_running_loop().call_at(due + gap_s, send)


async def serve(failure_rate: float) -> None:
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: Exchange(failure_rate), "127.0.0.1", 0, backlog=2048)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)  # it ends with whoever started it


if __name__ == "__main__":
    uvloop.run(serve(float(sys.argv[1]) if sys.argv[1:] else 0))
