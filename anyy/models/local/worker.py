"""Runs one model with mistralrs, until its standard input closes.

It reads lines of `NUMBER REQUEST` or `cancel`, and writes lines of `TAG JSON`. The tag is
`progress`, `ready`, `failed`, or the number of the request that a Chat Completions chunk is for.
"""

import os
import queue
import sys
import textwrap
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from anyy.conversation.tokens import UNKNOWN_WINDOW
from anyy.models.local import weights

MAX_REPLY_TOKENS = 2_048  # small models can ramble without end
TEMPERATURE = 0.0  # and go astray when they sample
REPETITION_PENALTY = 1.05


class Channel:
    def __init__(self) -> None:
        # mistralrs prints to standard output, so the channel takes a descriptor of its own.
        self._out: BinaryIO = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self.lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def say(self, tag: str, value: Any) -> None:
        data = value if isinstance(value, bytes) else orjson.dumps(value)
        self._out.write(b"%b %b\n" % (tag.encode(), data))
        self._out.flush()

    def _listen(self) -> None:
        for line in sys.stdin.buffer:
            self.lines.put(line)
        os._exit(0)  # the gateway is gone


def find(model: str, channel: Channel) -> Path:
    folder = weights.on_disk(model) or weights.fetch(model, partial(channel.say, "progress"))
    if not weights.holds_a_model(folder):
        raise FileNotFoundError(f"{folder} holds no config.json with safetensors weights")
    return folder


def abilities(folder: Path) -> dict[str, Any]:
    config = orjson.loads((folder / "config.json").read_bytes())
    templates = [*folder.glob("*.jinja"), *folder.glob("tokenizer_config.json")]
    return {
        "window": min(config.get("max_position_embeddings", UNKNOWN_WINDOW), UNKNOWN_WINDOW),
        "calls_tools": any(b"tool_call" in template.read_bytes() for template in templates),
    }


def load(folder: Path) -> Any:
    from mistralrs import Runner, Which

    which: Any = Which.Plain(model_id=str(folder))
    return Runner(which=which, token_source="none", in_situ_quant="Q8_0")


def chunks(runner: Any, body: dict[str, Any]) -> Iterator[dict[str, Any]]:
    from mistralrs import ChatCompletionRequest

    request = ChatCompletionRequest(
        model="default",
        messages=[_as_text(message) for message in body["messages"]],
        tool_schemas=[orjson.dumps(tool).decode() for tool in body.get("tools", ())] or None,
        max_tokens=MAX_REPLY_TOKENS,
        temperature=TEMPERATURE,
        repetition_penalty=REPETITION_PENALTY,
        stream=True,
    )
    for chunk in runner.send_chat_completion_request(request):
        choice, usage = chunk.choices[0], chunk.usage
        calls = [
            {
                "id": call.id,
                "index": call.index,
                "function": {"name": call.function.name, "arguments": call.function.arguments},
            }
            for call in choice.delta.tool_calls or ()
        ]
        delta = {
            "content": choice.delta.content,
            "reasoning_content": choice.delta.reasoning_content,
            "tool_calls": calls,
        }
        yield {
            "choices": [{"delta": delta, "finish_reason": choice.finish_reason}],
            "usage": usage
            and {
                "prompt_tokens": usage.prompt_tokens,
                "completion_tokens": usage.completion_tokens,
            },
        }


def _as_text(message: dict[str, Any]) -> dict[str, str]:
    """The runner takes text alone, so earlier calls are written as chat templates write them."""
    content = message["content"] or ""
    if isinstance(content, list):
        content = "\n".join(part.get("text", "[an attachment you cannot see]") for part in content)
    for call in message.get("tool_calls", ()):
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        content += f'<tool_call>\n{{"name": "{name}", "arguments": {arguments}}}\n</tool_call>'
    return {"role": message["role"], "content": content}


def serve(runner: Any, channel: Channel) -> None:
    while True:
        number, _, body = channel.lines.get().decode().partition(" ")
        if not body:
            continue
        try:
            for chunk in chunks(runner, orjson.loads(body)):
                if not channel.lines.empty():
                    break
                channel.say(number, chunk)
        except Exception as error:
            channel.say(number, {"error": {"message": str(error), "code": 400}})
        channel.say(number, b"[DONE]")


def main(model: str) -> None:
    channel = Channel()
    try:
        folder = find(model, channel)
        channel.say("progress", f"Loading {model}")
        known, runner = abilities(folder), load(folder)
    except Exception as error:
        cause = textwrap.shorten(str(error), 200, placeholder=" …")
        channel.say(
            "failed",
            f"Cannot load local/{model}: {cause.rstrip('.')}. Check the network, and that the name "
            "is a Hugging Face model or a folder's full path, with safetensors weights.",
        )
        os._exit(1)
    channel.say("ready", known)
    serve(runner, channel)


if __name__ == "__main__":
    main(sys.argv[1])
