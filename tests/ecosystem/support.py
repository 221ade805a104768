import json
import sys

from tests.ecosystem import mcp_server
from tests.tools.support import is_alive

ALLOW = '[tools]\napproval = "allow"\n'


def server_table(anyy, name="peer", tools=(), extra=""):
    arguments = ["-S", mcp_server.__file__, str(anyy.paths.workspace / f"{name}.log"), *tools]
    return f'[mcp.{name}]\ncommand = "{sys.executable}"\nargs = {json.dumps(arguments)}\n{extra}\n'


def received(anyy, method, name="peer"):
    """The parameters of each such message that the server has read."""
    log = anyy.paths.workspace / f"{name}.log"
    lines = log.read_text().split("\n")[:-1] if log.exists() else []
    return [each.get("params") for each in map(json.loads, lines) if each.get("method") == method]


def use(session, name, /, **arguments):
    """A turn with one call that needs no answer. Returns the call's result."""
    model, submission = session.harness.model, session.submit(f"use {name}")
    model.next().use(name, **arguments)
    return finish(session, submission).results[-1]


def begin_code(session, code):
    submission = session.submit("run it")
    session.harness.model.next().use("codemode", code=code)
    return submission


def finish(session, submission):
    call = session.harness.model.next()
    call.reply("done")
    assert session.wait(submission)["outcome"] == "completed"
    return call


def answer(session, submission, **decision):
    """Returns the question that was open, and the submission that goes on from it."""
    question = session.wait(submission)["question"]
    accepted = session.rpc("answer", question_id=question["question_id"], **decision)
    return question["text"], accepted["submission_id"]


def is_running(pid):
    return is_alive(int(pid))
