"""Gateway CPU per turn in each wire API, against that of Chat Completions.

The streams have the shapes that OpenAI and Anthropic send, an event for each token. Responses
repeats the whole text in four closing events. The APIs take turns, on one gateway.
"""

import asyncio
import statistics
import subprocess
import sys
from collections import defaultdict
from functools import lru_cache
from typing import Any

import orjson
import uvloop

from benchmarks import model_server, rig

APIS = ("openai-chat", "openai-responses", "anthropic")
TARGET = 1.3
ROUNDS = 3

# Sessions, turns in each, tokens in a reply, and milliseconds between tokens.
LOADS = {
    "100 sessions x 5 turns of 200 tokens": (100, 5, 200, 0),
    "1 session x 600 turns of 20 tokens": (1, 600, 20, 0),
    "10 sessions x 2 turns of 5,000 tokens": (10, 2, 5_000, 0),
    "100 streams of 50 tokens at 20 ms": (100, 1, 50, 20),
}


def _event(kind: str, **fields: Any) -> bytes:
    data = b"event: %b\ndata: %b\n\n" % (kind.encode(), orjson.dumps({"type": kind, **fields}))
    return b"%x\r\n%b\r\n" % (len(data), data)


def _pieces(text: str) -> list[str]:
    first, *rest = text.split(" ")
    return [first, *(f" {word}" for word in rest)]


@lru_cache
def anthropic_events(text: str) -> list[bytes]:
    pieces, usage = _pieces(text), {"input_tokens": 900, "cache_read_input_tokens": 0}
    message = {"id": "msg_" + "0" * 24, "role": "assistant", "model": "m", "usage": usage}
    return [
        _event("message_start", message=message),
        _event("content_block_start", index=0, content_block={"type": "text", "text": ""}),
        *(
            _event("content_block_delta", index=0, delta={"type": "text_delta", "text": piece})
            for piece in pieces
        ),
        _event("content_block_stop", index=0),
        _event(
            "message_delta", delta={"stop_reason": "end_turn"}, usage={"output_tokens": len(pieces)}
        ),
        _event("message_stop"),
    ]


@lru_cache
def responses_events(text: str) -> list[bytes]:
    pieces, part = _pieces(text), {"type": "output_text", "text": text, "annotations": []}
    place = {"item_id": "msg_" + "0" * 48, "output_index": 0, "content_index": 0}
    item = {"id": place["item_id"], "type": "message", "role": "assistant", "content": []}
    done = {**item, "status": "completed", "content": [part]}
    usage = {"input_tokens": 900, "output_tokens": len(pieces)}
    return [
        _event("response.created", response={"status": "in_progress", "output": []}),
        _event("response.output_item.added", output_index=0, item=item),
        _event("response.content_part.added", **place, part={**part, "text": ""}),
        *(
            _event("response.output_text.delta", **place, delta=piece, sequence_number=number)
            for number, piece in enumerate(pieces)
        ),
        _event("response.output_text.done", **place, text=text),
        _event("response.content_part.done", **place, part=part),
        _event("response.output_item.done", output_index=0, item=done),
        _event(
            "response.completed", response={"status": "completed", "output": [done], "usage": usage}
        ),
    ]


class Exchange(model_server.Exchange):
    def _respond(self, body: bytes) -> None:
        if b'"stream_options"' in body:
            super()._respond(body)
            return
        found = model_server.DIRECTIVE.match(body, body.rfind(b"@@reply"))
        script = responses_events if b'"store":false' in body else anthropic_events
        *events, last = script(model_server.reply(found[1].decode(), int(found[2])))
        events = [model_server.HEAD, *events, last + b"0\r\n\r\n"]
        if gap_s := float(found[3]) / 1000:
            # As in the Chat Completions stream, only the tokens are paced.
            tokens = [
                n for n, event in enumerate(events) if b'delta"' in event and b"stop" not in event
            ]
            self._transport.write(b"".join(events[: tokens[0] + 1]))
            paced = [*events[tokens[0] + 1 : tokens[-1] + 1], b"".join(events[tokens[-1] + 1 :])]
            self._pace(iter(paced), asyncio.get_running_loop().time(), gap_s)
        else:
            self._transport.write(b"".join(events))


async def serve() -> None:
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: Exchange(0), "127.0.0.1", 0, backlog=2048)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


async def cpu_ms_a_turn(gateway: rig.Gateway, api: str, load: tuple[int, int, int, int]) -> float:
    sessions, turns, tokens, gap_ms = load
    async with rig.driver(gateway.paths) as driver:

        async def converse(session_id: str) -> None:
            for turn in range(turns):
                await driver.turn(session_id, f"t{turn % 5}", tokens, gap_ms)

        ids = [await driver.session(model=f"{api}/m") for _ in range(sessions)]
        before = gateway.cpu_s()
        await asyncio.gather(*map(converse, ids))
        return (gateway.cpu_s() - before) * 1000 / (sessions * turns)


async def measure(gateway: rig.Gateway) -> list[list[object]]:
    for api in APIS:
        await cpu_ms_a_turn(gateway, api, (10, 2, 20, 0))
    rows = []
    for name, load in LOADS.items():
        times = defaultdict(list)
        for _ in range(ROUNDS):
            for api in APIS:
                times[api].append(await cpu_ms_a_turn(gateway, api, load))
        chat, *others = (statistics.median(times[api]) for api in APIS)
        rows.append([name, chat, *(f"{ms / chat:.2f}x" for ms in others), f"at most {TARGET}x"])
    return rows


def main() -> None:
    command = [sys.executable, "-m", "benchmarks.wire_apis", "serve"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=rig.ROOT) as server:
        url = f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
        tables = "".join(
            f'[providers.{api}]\napi = "{api}"\nbase_url = "{url}"\ncontext_window = {rig.WINDOW}\n'
            for api in APIS
        )
        with rig.gateway(url, tables) as gateway:
            rows = uvloop.run(measure(gateway))
    rig.print_table(("Load", "Chat Completions, CPU ms", "Responses", "Anthropic", "Target"), rows)


if __name__ == "__main__":
    uvloop.run(serve()) if sys.argv[1:] == ["serve"] else main()
