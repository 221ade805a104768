-- Paired chats. An id is CHANNEL:NUMBER, and `session_id` is where its messages go.
CREATE TABLE chats (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    paired_at  REAL NOT NULL,
    session_id TEXT
) WITHOUT ROWID;

-- A session's right to send. It is not part of the session's state, so a fork does not copy it.
CREATE TABLE senders (
    session_id TEXT PRIMARY KEY,
    chat       TEXT NOT NULL
) WITHOUT ROWID;

-- Messages received lately. What one is meant for is fixed before anything is done about it.
CREATE TABLE inbox (
    id          TEXT PRIMARY KEY,
    received_at REAL NOT NULL,
    target      TEXT NOT NULL,
    handled     INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX inbox_by_age ON inbox (received_at);

-- Each row is the outcome of a run, or else a note in `text`.
CREATE TABLE outbox (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    chat       TEXT NOT NULL,
    session_id TEXT,
    run_id     TEXT,
    text       TEXT,
    parts_sent INTEGER NOT NULL DEFAULT 0
);

-- Which session sent a message, so that a reply to it goes there.
CREATE TABLE sent (
    chat       TEXT NOT NULL,
    message_id TEXT NOT NULL,
    session_id TEXT NOT NULL,
    PRIMARY KEY (chat, message_id)
) WITHOUT ROWID;
CREATE INDEX sent_by_session ON sent (session_id);

-- In the run's own transaction, so that no crash comes between an answer and its delivery.
CREATE TRIGGER runs_reach_their_chat AFTER INSERT ON runs BEGIN
    INSERT INTO outbox (chat, session_id, run_id)
    SELECT chat, session_id, new.id FROM senders WHERE session_id = new.session_id;
END;

CREATE TRIGGER chats_forget_a_session AFTER DELETE ON sessions BEGIN
    UPDATE chats SET session_id = NULL WHERE session_id = old.id;
    DELETE FROM senders WHERE session_id = old.id;
    DELETE FROM outbox WHERE session_id = old.id;
    DELETE FROM sent WHERE session_id = old.id;
END;
