"""Holding a profile against what its clients were told."""

import apsw


def check_integrity(paths):
    db = apsw.Connection(str(paths.database), flags=apsw.SQLITE_OPEN_READONLY)
    assert db.pragma("integrity_check") == "ok"
    db.close()


def settle(session):
    """Run whatever waits or is held, until the session is idle with empty queues."""
    while session.until("idle")["queue"] != {"steering": [], "follow_up": []}:
        session.rpc("continue")


def inputs_of(session):
    texts, cursor = [], None
    while True:
        page = session.rpc("history", limit=500, cursor=cursor)
        texts[:0] = [entry["text"] for entry in page["entries"] if entry["kind"] == "user"]
        if not (cursor := page["next_cursor"]):
            return texts
