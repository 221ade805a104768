"""Sending, steering, stopping and waiting."""

from typing import Any

from anyy.actors import requests
from anyy.actors.requests import Id, Parameters, SessionRequest
from anyy.actors.runtime import spawn
from anyy.conversation.queues import QueueName
from anyy.gateway.admission import Upload, admit, deliver
from anyy.gateway.connection import Connection
from anyy.gateway.methods import forward, method
from anyy.store import sessions


class Submit(SessionRequest, frozen=True):
    text: str = ""
    attachments: tuple[Upload, ...] | None = None
    key: Id | None = None
    queue: QueueName = "follow_up"


class Update(SessionRequest, frozen=True):
    submission_id: Id
    text: str | None = None
    attachments: tuple[Upload, ...] | None = None
    revision: int | None = None


class Wait(Parameters, frozen=True):
    submission_id: Id


@method("session.submit", "{submission_id}")
async def submit(connection: Connection, params: Submit) -> Any:
    """Store an input. It starts at once if the session is idle. A repeated `key` adds nothing."""
    gateway, session_id = connection.gateway, params.session_id
    if first := gateway.services.store.peek(
        sessions.keyed_result, session_id, "submit", params.key
    ):
        return first  # it was accepted once, whatever admission would say of it now
    files = await admit(gateway, session_id, params.text, params.attachments or ())
    request = requests.Submit(session_id, params.text, files, params.key, params.queue)
    return await deliver(gateway, request, files)


@method("session.wait", "Result")
async def wait(connection: Connection, params: Wait) -> Any:
    """Answers once the submission has a result, which is the same ever after."""
    return spawn(connection.gateway.services.results.wait(params.submission_id))


forward(
    "session.answer",
    requests.AnswerQuestion,
    "{submission_id}",
    "Answer a clarification with `text`, or an approval with `approve`.",
)
forward(
    "session.abort",
    requests.Abort,
    "{stopped, left_running?}",
    "Stop that execution, or the current one, and hold the waiting inputs. Answers once settled.",
)
forward(
    "session.continue",
    requests.Continue,
    "{execution_id, submission_id}",
    "Run the held inputs, or else go on from a stopped or failed response.",
)
forward(
    "session.retry.cancel",
    requests.CancelRetry,
    "{cancelled}",
    "End a retry wait. The run fails with the model's error.",
)
forward("session.queue.list", requests.ListQueues, "Queues", "The waiting inputs.")
forward("session.queue.peek", requests.PeekQueues, "{inputs}", "What would be taken next.")
forward(
    "session.queue.clear",
    requests.ClearQueues,
    "{inputs}",
    "Remove and return the waiting inputs, steering first. A repeated `key` returns the same ones.",
)
forward("session.queue.steer", requests.SteerInput, "Queues", "Move a follow-up to steering.")
forward("session.queue.cancel", requests.CancelInput, "Queues", "Remove one waiting input.")


@method("session.queue.update", "Queues")
async def update(connection: Connection, params: Update) -> Any:
    """Edit a waiting input; what is not given stays. A stale `revision` is a conflict."""
    gateway, session_id = connection.gateway, params.session_id
    files = await admit(gateway, session_id, params.text or "", params.attachments or ())
    changed = None if params.attachments is None else files
    request = requests.UpdateInput(
        session_id, params.submission_id, params.text, changed, params.revision
    )
    return await deliver(gateway, request, files)


forward(
    "session.queue.modes",
    requests.QueueModes,
    "{steering, follow_up}",
    "Read or set whether each queue gives up one input at a time or all.",
)
