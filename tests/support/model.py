"""A model server that a test drives by hand: take the next call, then answer it piece by piece."""

import contextlib
import itertools
import json
import queue
import re
import select
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PATIENCE_S = 20
_call_ids = itertools.count(1)


def text_of(message):
    """A message's text without what anyy sends ahead of it."""
    content = message["content"] or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    return re.sub(r"\A<context>.*?</context>\s*", "", content, flags=re.DOTALL)


def check_history(messages):
    """Raise unless a strict Chat Completions provider would accept these messages."""
    open_calls, seen = set(), set()
    for message in messages:
        if message["role"] == "tool":
            assert message["tool_call_id"] in open_calls, f"a result without its call: {message}"
            open_calls.remove(message["tool_call_id"])
        else:
            assert not open_calls, f"calls without results: {open_calls}"
        assert message["content"] or message.get("tool_calls"), f"an empty message: {message}"
        for call in message.get("tool_calls", ()):
            assert re.fullmatch(r"[\w-]{1,40}", call["id"]) and call["id"] not in seen
            assert re.fullmatch(r"[\w-]{1,64}", call["function"]["name"])
            assert isinstance(json.loads(call["function"]["arguments"]), dict)
            open_calls.add(call["id"])
            seen.add(call["id"])
    assert not open_calls, f"calls without results: {open_calls}"
    assert messages[-1]["role"] != "assistant", "the history ends with the model's own words"


class ModelCall:
    def __init__(self, handler, body):
        self.path, self.headers, self.body = handler.path, handler.headers, body
        self.done = threading.Event()
        self._handler = handler
        self._started = False

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def system(self):
        return self.messages[0]["content"]

    @property
    def said(self):
        """The texts of the user messages."""
        return [text_of(each) for each in self.messages if each["role"] == "user"]

    @property
    def results(self):
        return [each["content"] for each in self.messages if each["role"] == "tool"]

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools", ())]

    @property
    def is_summary(self):
        return self.system.startswith("You write the notes")

    def say(self, text):
        return self.delta(content=text)

    def delta(self, **delta):
        return self.event({"choices": [{"index": 0, "delta": delta}]})

    def event(self, payload):
        return self.raw(b"data: %b\n\n" % json.dumps(payload).encode())

    def raw(self, data):
        if not self._started:
            self._started = True
            self._write(
                b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"
                b"Transfer-Encoding: chunked\r\n\r\n"
            )
        if data:
            self._write(b"%x\r\n%b\r\n" % (len(data), data))
        return self

    def reply(self, text="", reason="stop", usage=(10, 5)):
        """Say the rest, and finish."""
        if text:
            self.say(text)
        self.event({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
        tokens = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
        self.event({"choices": [], "usage": tokens}).raw(b"data: [DONE]\n\n").end()

    def use(self, name, /, **arguments):
        self.use_all((name, arguments))

    def use_all(self, *calls, usage=(10, 5)):
        """Each call is a name and its arguments, as a dict or as raw text."""
        for index, (name, arguments) in enumerate(calls):
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
            function = {"name": name, "arguments": text}
            call_id = f"call_{next(_call_ids)}"
            self.delta(tool_calls=[{"index": index, "id": call_id, "function": function}])
        self.reply(reason="tool_calls", usage=usage)

    def fail(self, status, body=None, headers=None):
        body = {"error": {"message": f"scripted {status}"}} if body is None else body
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        lines = "".join(f"{name}: {value}\r\n" for name, value in (headers or {}).items())
        head = f"HTTP/1.1 {status} Scripted\r\nContent-Length: {len(data)}\r\n{lines}\r\n"
        self._write(head.encode() + data)
        self.done.set()

    def end(self):
        self.raw(b"")._write(b"0\r\n\r\n")
        self.done.set()

    def cut(self):
        """Drop the connection."""
        self._handler.close_connection = True
        with contextlib.suppress(OSError):
            self._handler.connection.shutdown(socket.SHUT_RDWR)
        self.done.set()

    def wait_until_abandoned(self):
        assert select.select([self._handler.connection], [], [], PATIENCE_S)[0], "still connected"

    def _write(self, data):
        with contextlib.suppress(OSError, ValueError):
            self._handler.connection.sendall(data)


class ScriptedModel:
    """Set `script` to a function of the call to answer every call without `next`."""

    def __init__(self):
        self.script = None
        self.calls = []
        self.pages = {}  # JSON for GET requests, by path
        self._waiting = queue.Queue()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def next(self):
        return self._waiting.get(timeout=PATIENCE_S)

    def echo(self):
        self.script = lambda call: call.reply(f"echo: {call.said[-1]}")

    def close(self):
        for call in self.calls:
            if not call.done.is_set():
                call.cut()
        self._server.shutdown()
        self._server.server_close()

    def check_requests(self):
        for call in self.calls:
            if call.path.endswith("/chat/completions"):
                check_history(call.messages)

    def _take(self, call):
        self.calls.append(call)
        (self.script or self._waiting.put)(call)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        pass  # a killed gateway resets its connections


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        call = ModelCall(self, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.model._take(call)
        call.done.wait()

    def do_GET(self):
        page = self.server.model.pages.get(self.path)
        ModelCall(self, None).fail(404 if page is None else 200, page)

    def log_message(self, *args):
        pass
