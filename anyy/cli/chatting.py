"""One exchange with a session: send, follow, print."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, Self

import click
import orjson

from anyy.cli import exits, questions
from anyy.cli.display import Display
from anyy.cli.opening import Opening, open_session
from anyy.client import Client, Disconnected, NoGateway, calls
from anyy.client.wire import Call
from anyy.conversation.errors import Conflict, Invalid, TooLarge
from anyy.conversation.views import Attachment, Result, Session

RECONNECT_S = 15
RECONNECT_POLL_S = 0.1

Unfinished = Literal["failed", "needs_input", "timeout", "held"]


class Chat:
    session: Session

    def __init__(
        self, client: Client, *, as_json: bool = False, timeout: float | None = None
    ) -> None:
        self.client = client
        self._as_json = as_json
        self._timeout = timeout
        self._deadline: float | None = None
        self._submission_id = ""
        self._is_unused = False
        self._display = Display(streams=sys.stdout.isatty() and not as_json)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.client.close()

    @property
    def session_id(self) -> str:
        return self.session["session_id"]

    def open(self, opening: Opening) -> None:
        self.session = open_session(self.client, opening)
        self._is_unused = opening.session is None
        for notice in self.session["notices"]:
            self._display.note(notice)

    def message(self, text: str, attachments: Sequence[Attachment] = ()) -> Call[calls.Accepted]:
        """Text answers an open clarification. Otherwise it is an input, safe to send twice."""
        question = self.session["question"]
        if question and question["kind"] == "clarification" and not attachments:
            return calls.answer(self.session_id, question["question_id"], text)
        return calls.submit(
            self.session_id, text, attachments=attachments, key=os.urandom(12).hex()
        )

    def decision(self, *, approve: bool, reason: str, scope: str) -> Call[calls.Accepted]:
        if not (question := self.session["question"]):
            raise Conflict("This session is not waiting for an approval.")
        return calls.decide(
            self.session_id, question["question_id"], approve=approve, reason=reason, scope=scope
        )

    def exchange(self, call: Call[calls.Accepted]) -> int:
        """Returns the exit code."""
        try:
            result = self._outcome(call)
            while answer := self._ask_in_place(result):
                result = self._outcome(answer)
        except click.Abort:  # at a question, which stays open
            self._display.explain(result, self.client.paths)
            return exits.INTERRUPTED
        except (Invalid, TooLarge):
            if self._is_unused:
                self.client.call("session.delete", session_id=self.session_id)
            raise
        except KeyboardInterrupt:
            self._report(self._unfinished("timeout", "Stopped waiting; the work goes on."))
            return exits.INTERRUPTED
        except NoGateway:
            self._report(self._unfinished("failed", "The gateway went away."))
            return exits.NO_GATEWAY
        self._report(result)
        return exits.BY_OUTCOME[result["outcome"]]

    def _ask_in_place(self, result: Result) -> Call[calls.Accepted] | None:
        question = result.get("question")
        if question and not self._as_json and sys.stdin.isatty() and sys.stderr.isatty():
            self._display.end_line()
            return questions.ask(self.session_id, question)
        return None

    def _outcome(self, call: Call[calls.Accepted]) -> Result:
        self._deadline = None if self._timeout is None else time.monotonic() + self._timeout
        self._submission_id = ""
        try:
            while True:
                with suppress(Disconnected):
                    return self._follow(call)
                self._reconnect()
        except TimeoutError:
            return self._unfinished("timeout", "Stopped waiting; the work goes on.")

    def _follow(self, call: Call[calls.Accepted]) -> Result:
        client = self.client
        subscribing = client.begin(calls.subscribe(self.session_id))
        # The time limit covers only the waiting, so that a time-out can name the submission.
        self._submission_id = self._submission_id or client.send(call)["submission_id"]
        self._is_unused = False
        waiting = client.begin(calls.wait(self._submission_id))
        snapshot = client.result(subscribing)
        self._display.follow(self._submission_id, snapshot)
        self.session = snapshot["session"]
        while not (blocked := self._blocked()):
            event = client.next_event(self._time_left(), until=waiting)
            if event is None:
                return client.result(waiting)
            if event["type"] == "state":
                self.session = event["session"]
            self._display.show(event)
        return blocked

    def _blocked(self) -> Result | None:
        """An input that is held, or behind a question, may wait for ever."""
        queue, question = self.session["queue"], self.session["question"]
        for each in queue["steering"] + queue["follow_up"]:
            if each["submission_id"] != self._submission_id:
                continue
            if question:
                cause = f"The input is still queued, behind a question: {question['text']}"
                return self._unfinished("needs_input", cause)
            if each["held"]:
                cause = "The input is still queued, held by a stop or a failure."
                return self._unfinished("held", f"{cause} The next message releases it.")
        return None

    def _reconnect(self) -> None:
        self._display.note("Lost the gateway; waiting for it to return.")
        self.client.close()
        give_up_at = time.monotonic() + RECONNECT_S
        while True:
            try:
                self.client = Client(self.client.paths)
                return
            except NoGateway:
                if time.monotonic() > give_up_at:
                    raise
            self._time_left()
            time.sleep(RECONNECT_POLL_S)

    def _time_left(self) -> float | None:
        left = None if self._deadline is None else self._deadline - time.monotonic()
        if left is not None and left <= 0:
            raise TimeoutError
        return left

    def _unfinished(self, outcome: Unfinished, cause: str) -> Result:
        return {
            "session_id": self.session_id,
            "submission_id": self._submission_id,
            "execution_id": None,
            "run_id": None,
            "outcome": outcome,
            "answer": None,
            "error": cause,
        }

    def _report(self, result: Result) -> None:
        if self._as_json:
            click.echo(orjson.dumps(result))
        else:
            self._display.answer(result["answer"] or "")
        self._display.explain(result, self.client.paths)
