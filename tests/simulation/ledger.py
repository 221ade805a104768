"""What clients were told, and the invariants that hold it against the database."""

from collections import Counter, defaultdict

import orjson

from anyy.store import sessions
from tests.simulation import background


class Ledger:
    def __init__(self):
        self.owners = {}  # acknowledged submission -> session
        self.texts = defaultdict(set)  # submission -> the texts that it may have by now
        self.removed = set()
        self.results = {}
        self.keyed = {}
        self.maybe_deleted = []  # a session for each delete that was not refused
        self.stopped_executions = set()
        self.stopped_blindly = set()  # sessions
        self.complaints = []

    def complain(self, complaint):
        self.complaints.append(complaint)

    def unanswered(self):
        return [
            submission
            for submission, session in self.owners.items()
            if submission not in self.results and session not in self.maybe_deleted
        ]

    def check(self, db):
        assert not self.complaints, self.complaints[0]
        background.check(db)
        states = dict(db.execute("SELECT id, state FROM submissions"))
        inputs = db.execute(
            "SELECT body ->> 'submission_id', text FROM entries WHERE kind = 'user'"
        ).fetchall()
        times_selected, selected_text = Counter(each for each, _ in inputs), dict(inputs)
        assert max(times_selected.values(), default=0) <= 1, "an input was selected twice"

        for submission, session in self.owners.items():
            if session in self.maybe_deleted:
                continue
            assert submission in states, "an acknowledged input vanished"
            state = states[submission]
            if submission in self.texts:
                assert (state == "selected") == (submission in selected_text), "half selected"
                assert selected_text.get(submission) in {None, *self.texts[submission]}, "lost edit"
            assert state == "removed" or submission not in self.removed, "a removed input is back"
            self._check_result(db, submission)

        for (body,) in db.execute("SELECT state FROM sessions").fetchall():
            state = sessions.decode_state(body)
            is_held = [each.held for each in sessions.queues(db, state).inputs]
            assert state.execution or all(is_held), "an input is stranded in an idle session"

    def _check_result(self, db, submission):
        result = sessions.result(db, submission)
        if submission in self.results:
            assert result == self.results[submission], "a result changed"
        elif result:
            self.results[submission] = result
            was_meant = (
                result["execution_id"] in self.stopped_executions
                or result["session_id"] in self.stopped_blindly
                or sessions.load(db, result["session_id"]).parent
            )
            assert result["outcome"] != "aborted" or was_meant, "a stop hit the wrong execution"


class Follower:
    """A subscriber that keeps the transcript from events alone."""

    def __init__(self):
        self.early_events = []
        self.entries = None
        self.partial = ""
        self.is_lost = False

    def begin(self, snapshot):
        self.entries, self.partial = snapshot["entries"], snapshot["partial"]
        for frame in self.early_events:
            self.send(frame)

    def send(self, frame):
        event = orjson.loads(frame)["params"]
        if self.entries is None:
            self.early_events.append(frame)
        elif event["type"] == "delta":
            self.partial += event["text"]
        elif event["type"] == "reset":
            self.partial = ""
        elif event["type"] in ("moved", "deleted"):
            self.is_lost = True
        elif event["type"] == "entry":
            self.entries.append(event["entry"])
            if event["entry"]["kind"] == "assistant":
                self.partial = ""
