import base64
import hashlib
import subprocess
from contextlib import closing

from anyy.store import database

NOTE = {"name": "note.txt", "data": base64.b64encode(b"a note").decode()}
NOTE_HASH = hashlib.sha256(b"a note").hexdigest()
NOTE_OBJECT = f"objects/{NOTE_HASH[:2]}/{NOTE_HASH}"


def with_note(session):
    submission = session.submit("see this", attachments=[NOTE])
    session.harness.model.next().reply("seen")
    session.wait(submission)


def id_of(session, text):
    entries = session.rpc("tree", limit=500)["entries"]
    return next(entry["entry_id"] for entry in entries if entry["text"] == text)


def talk(session, *texts):
    """Each text is answered with itself in capitals."""
    for text in texts:
        session.exchange(text, text.upper())


def hold_an_input(session, text="held"):
    session.submit("stopped")
    session.harness.model.next()
    session.submit(text)
    session.rpc("abort")


def sql(anyy, statement):
    with closing(database.open_reader(anyy.paths.database)) as db:
        return db.execute(statement).get


def raw_database(anyy):
    """Read by another process: closing the file in this one would drop the gateway's locks."""
    return subprocess.check_output(["cat", *anyy.paths.root.glob("state.db*")])
