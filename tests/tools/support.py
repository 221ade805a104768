"""Making one tool call at a time through a real gateway, and a web site on loopback."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil


class Agent:
    """The model makes the call that the test names, and then answers "done"."""

    def __init__(self, harness, folder):
        self.harness = harness
        self.session = harness.session(cwd=str(folder))

    def begin(self, name, /, **arguments):
        def script(call):
            if call.messages[-1]["role"] == "user" and call.said[-1] == "go":
                call.use(name, **arguments)
            else:
                call.reply("done")

        self.harness.model.script = script
        return self.session.submit("go")

    def use(self, name, /, **arguments):
        """The text of a call that works without a question."""
        result = self._finish(self.begin(name, **arguments))
        assert not result["is_error"], result["text"]
        return result["text"]

    def fail(self, name, /, **arguments):
        result = self._finish(self.begin(name, **arguments))
        assert result["is_error"], result["text"]
        return result["text"]

    def ask(self, name, /, **arguments):
        """The question of a call that needs approval."""
        return self._question(self.begin(name, **arguments))

    def approve(self, scope="once"):
        return self._finish(self._answer(approve=True, scope=scope))

    def approve_for_another(self):
        return self._question(self._answer(approve=True))

    def deny(self, reason=""):
        return self._finish(self._answer(approve=False, reason=reason))

    def is_asked(self, name, /, **arguments):
        """Denies the call if it asks."""
        asked = self.session.wait(self.begin(name, **arguments))["outcome"] == "needs_input"
        if asked:
            self.deny()
        return asked

    @property
    def result(self):
        entries = self.session.rpc("history", limit=3)["entries"]
        return [entry for entry in entries if entry["kind"] == "tool_result"][-1]

    def _answer(self, **answer):
        question_id = self.session.get()["question"]["question_id"]
        return self.session.rpc("answer", question_id=question_id, **answer)["submission_id"]

    def _question(self, submission):
        assert self.session.wait(submission)["outcome"] == "needs_input", self.result["text"]
        return self.session.get()["question"]

    def _finish(self, submission):
        outcome = self.session.wait(submission)
        assert outcome["outcome"] == "completed", outcome
        return self.result


def stored_copy(text):
    path, offset = re.search(r"read (\S+) with offset=(\d+)", text).groups()
    return Path(path), int(offset)


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Pages)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages = {}
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def serve(self, path, body=b"", media_type="text/html", status=200, **headers):
        body = body.encode() if isinstance(body, str) else body
        self.pages[path] = status, headers | {"Content-Type": media_type}, body
        return self.url + path

    def handle_error(self, request, client_address):
        pass  # a page that is too large is dropped half-way

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        status, headers, body = self.server.pages[self.path.partition("?")[0]]
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass
