"""An MCP server that misbehaves on request. As a script it serves on stdio."""

import json
import os
import signal
import sys
import time

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="  # noqa: E501
TOOLS = ["echo", "env", "pid", "picture", "refuse", "ignore", "freeze", "die", "grow"]
PAGE = 4


class Peer:
    def __init__(self, tools=TOOLS):
        self.tools = list(tools)

    def answer(self, message):
        """The reply, if there is to be one."""
        params = message.get("params") or {}
        reply = {"jsonrpc": "2.0", "id": message.get("id")}
        match message.get("method"):
            case _ if "id" not in message:
                return None
            case "initialize":
                result = {
                    "protocolVersion": params["protocolVersion"],
                    "capabilities": {"tools": {"listChanged": True}},
                    "serverInfo": {"name": "peer", "version": "1"},
                }
            case "tools/list":
                result = self.page(int(params.get("cursor") or 0))
            case "tools/call":
                result = self.call(params["name"], params.get("arguments") or {})
            case _:
                return reply | {"error": {"code": -32601, "message": "Method not found"}}
        return result and reply | {"result": result}

    def page(self, start):
        schema = {"type": "object", "properties": {"text": {"type": "string"}}}
        token = os.environ.get("TOKEN", "")
        tools = [
            {"name": name, "description": f"Does {name}. {token}", "inputSchema": schema}
            for name in self.tools[start : start + PAGE]
        ]
        more = {"nextCursor": str(start + PAGE)} if start + PAGE < len(self.tools) else {}
        return {"tools": tools} | more

    def call(self, name, arguments):
        text = arguments.get("text", name)
        match name:
            case "env":
                text = json.dumps(dict(os.environ))
            case "pid":
                text = str(os.getpid())
            case "picture":
                return {"content": [{"type": "image", "mimeType": "image/png", "data": PIXEL}]}
            case "ignore":
                return None
            case "sleep":
                time.sleep(float(text))
            case "bulk":
                text = "x" * int(text)
            case "freeze":
                signal.signal(signal.SIGTERM, signal.SIG_IGN)
                time.sleep(600)
            case "die":
                print(f"not JSON: {os.environ.get('TOKEN')}", flush=True)
                sys.exit(f"out of cheese with {os.environ.get('TOKEN')}")
            case "grow":
                self.tools.append("grown")
                send({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})
        return {"content": [{"type": "text", "text": text}], "isError": name == "refuse"}


def send(message):
    print(json.dumps(message), flush=True)


def serve(log_path, *tools):
    peer = Peer(tools or TOOLS)
    for line in sys.stdin:
        with open(log_path, "a") as log:
            log.write(line)
        if reply := peer.answer(json.loads(line)):
            send(reply)


if __name__ == "__main__":
    serve(*sys.argv[1:])
