"""A stand-in for Telegram's Bot API that holds its callers to the documented limits."""

import itertools
import json
import queue
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.model import PATIENCE_S

TOKEN = "4242:s3cret-t0ken_for-tests"
OWNER = 7


class Refusal(Exception):
    def __init__(self, status, description, **parameters):
        self.status = status
        self.body = {"ok": False, "error_code": status, "description": description}
        self.body |= {"parameters": parameters} if parameters else {}


class BotApi:
    def __init__(self, gap_s):
        self.gap_s = gap_s  # between two messages in a chat
        self.files = {}
        self.requests = []
        self.violations = []
        self.before_send = None  # may raise a Refusal, or wait
        self.refuses_entities = False
        self.update_ids = itertools.count(500)
        self._updates, self._sent_at = [], {}
        self._sent, self._message_ids = queue.Queue(), itertools.count(1)
        self._changed = threading.Condition()
        self._poll = None
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def pair(self, anyy, user=OWNER):
        self.say(f"/start {anyy.rpc('channel.pair')['code']}", user)
        assert self.next()["text"].startswith("Paired.")

    def close(self):
        self.end_poll()
        self._server.shutdown()
        self._server.server_close()

    # The user's side

    def say(self, text=None, user=OWNER, **fields):
        message = {"message_id": next(self._message_ids), "from": _user(user), "date": 0}
        message |= {"chat": {"id": user, "type": "private"}} | ({"text": text} if text else {})
        return self._push(message=message | fields)

    def press(self, message, label, user=OWNER):
        (data,) = [key["callback_data"] for key in keys_of(message) if key["text"] == label]
        shown = {"message_id": message["message_id"], "chat": {"id": user, "type": "private"}}
        self._push(callback_query={"id": "q", "from": _user(user), "message": shown, "data": data})

    def next(self):
        return self._sent.get(timeout=PATIENCE_S)

    def deliver(self, update):
        with self._changed:
            self._updates.append(update)
            self._changed.notify_all()
        return update

    def end_poll(self):
        with self._changed:
            self._poll = None
            self._changed.notify_all()

    def is_waiting(self):
        return self._poll is not None and not self._updates

    def _push(self, **content):
        return self.deliver({"update_id": next(self.update_ids), **content})

    # The bot's side

    def getMe(self):
        return {"id": 4242, "is_bot": True, "username": "test_bot"}

    def getUpdates(self, offset, timeout, allowed_updates):
        with self._changed:
            poll = self._poll = object()

            def is_over():
                if self._poll is not poll:
                    return True
                self._updates = [each for each in self._updates if each["update_id"] >= offset]
                return self._updates

            self._changed.notify_all()
            self._changed.wait_for(is_over, timeout)
            if self._poll is not poll:
                return []
            self._poll = None
            return self._updates[:100]

    def sendMessage(self, chat_id, text, **options):
        if self.before_send:
            self.before_send(text)
        if self.refuses_entities and "entities" in options:
            raise Refusal(400, "Bad Request: ENTITIES_TOO_LONG")
        message = {"message_id": next(self._message_ids), "chat_id": chat_id, "text": text}
        message |= options
        if time.monotonic() - self._sent_at.get(chat_id, 0) < self.gap_s:
            self._violate(429, "Too Many Requests: retry after 1", retry_after=1)
        if not text.strip() or len(text.encode("utf-16-le")) > 2 * 4_096:
            self._violate(400, "Bad Request: message is empty or too long")
        if any(not 1 <= len(key["callback_data"].encode()) <= 64 for key in keys_of(message)):
            self._violate(400, "Bad Request: BUTTON_DATA_INVALID")
        if problem := entity_problem(message):
            self._violate(400, f"Bad Request: {problem}")
        self._sent_at[chat_id] = time.monotonic()
        self._sent.put(message)
        return message

    def getFile(self, file_id):
        if file_id not in self.files:
            raise Refusal(400, "Bad Request: file is too big")
        return {"file_id": file_id, "file_path": f"documents/{file_id}"}

    def sendChatAction(self, chat_id, action):
        return True

    def answerCallbackQuery(self, callback_query_id):
        return True

    def editMessageReplyMarkup(self, chat_id, message_id):
        return True

    def _violate(self, status, description, **parameters):
        self.violations.append(description)
        raise Refusal(status, description, **parameters)


def keys_of(message):
    rows = message.get("reply_markup", {}).get("inline_keyboard", [])
    return [key for row in rows for key in row]


def styles_of(message):
    """Each entity's type and text. Decoding fails if one begins or ends inside a character."""
    units = message["text"].encode("utf-16-le")
    return [
        (each["type"], units[2 * each["offset"] :][: 2 * each["length"]].decode("utf-16-le"))
        for each in message.get("entities", ())
    ]


def entity_problem(message):
    ranges = [
        (each["offset"], each["offset"] + each["length"], each["type"] in ("code", "pre"))
        for each in message.get("entities", ())
    ]
    length = len(message["text"].encode("utf-16-le")) // 2
    if len(ranges) > 100:
        return "too many entities"
    if not all(0 <= start < end <= length for start, end, _ in ranges):
        return "an entity is outside the text"
    for outer, inner in itertools.combinations(sorted(ranges, key=lambda r: (r[0], -r[1])), 2):
        if inner[0] < outer[1] and (inner[1] > outer[1] or outer[2] or inner[2]):
            return "entities cross, or code is nested"
    return None


def _user(number):
    return {"id": number, "is_bot": False, "first_name": f"User {number}"}


class _Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        pass  # a gateway that stops leaves its poll behind


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        api, (_, bot, method) = self.server.api, self.path.split("/")
        parameters = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api.requests.append(method)
        try:
            if bot != f"bot{TOKEN}":
                raise Refusal(401, f"Unauthorized: {self.path}")
            status, body = 200, {"ok": True, "result": getattr(api, method)(**parameters)}
        except Refusal as refusal:
            status, body = refusal.status, refusal.body
        self._respond(status, json.dumps(body).encode())

    def do_GET(self):
        name = self.path.removeprefix(f"/file/bot{TOKEN}/documents/")
        self._respond(200, self.server.api.files[name])

    def _respond(self, status, data):
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass
