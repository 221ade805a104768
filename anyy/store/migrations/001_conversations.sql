CREATE TABLE sessions (
    id          TEXT PRIMARY KEY,
    kind        TEXT NOT NULL,
    active_at   REAL NOT NULL,
    working     INTEGER NOT NULL,
    unread      INTEGER NOT NULL,
    base_id     INTEGER,
    prompt_hash TEXT,
    state       TEXT NOT NULL
);
CREATE INDEX sessions_by_activity ON sessions (kind, active_at, id);
CREATE INDEX sessions_working ON sessions (id) WHERE working;
CREATE INDEX sessions_unread ON sessions (id) WHERE unread;
CREATE INDEX sessions_forked ON sessions (base_id) WHERE base_id IS NOT NULL;

-- One tree for all sessions. A session sees the entries that it owns, and the path to its base.
CREATE TABLE entries (
    id         INTEGER PRIMARY KEY,
    parent_id  INTEGER,
    line       INTEGER NOT NULL,
    session_id TEXT NOT NULL,
    kind       TEXT NOT NULL,
    body       TEXT NOT NULL,
    text       TEXT NOT NULL
);
CREATE INDEX entries_by_owner ON entries (session_id);

CREATE TABLE labels (
    session_id TEXT NOT NULL,
    entry_id   INTEGER NOT NULL,
    label      TEXT NOT NULL,
    PRIMARY KEY (session_id, entry_id)
) WITHOUT ROWID;

-- A selected submission has no body here: that moved to its entry.
CREATE TABLE submissions (
    id         TEXT PRIMARY KEY,
    session_id TEXT NOT NULL,
    state      TEXT NOT NULL,
    run_id     TEXT,
    body       TEXT
) WITHOUT ROWID;
CREATE INDEX submissions_waiting ON submissions (session_id) WHERE state = 'waiting';

-- A row appears when its run ends, and never changes.
CREATE TABLE runs (
    id         TEXT PRIMARY KEY,
    session_id TEXT NOT NULL,
    body       TEXT NOT NULL
) WITHOUT ROWID;

-- What each execution spent, with its children. One under way is part of its session's state.
CREATE TABLE executions (
    id         TEXT PRIMARY KEY,
    session_id TEXT NOT NULL,
    tokens     INTEGER NOT NULL,
    cost       REAL NOT NULL
) WITHOUT ROWID;

CREATE TABLE usage (
    day        TEXT NOT NULL,
    session_id TEXT NOT NULL,
    model      TEXT NOT NULL,
    replies    INTEGER NOT NULL,
    unpriced   INTEGER NOT NULL,
    input      INTEGER NOT NULL,
    output     INTEGER NOT NULL,
    cached     INTEGER NOT NULL,
    cost       REAL NOT NULL,
    PRIMARY KEY (day, session_id, model)
) WITHOUT ROWID;

CREATE TABLE daily_spending (
    day        TEXT NOT NULL,
    unattended INTEGER NOT NULL,
    tokens     INTEGER NOT NULL,
    cost       REAL NOT NULL,
    PRIMARY KEY (day, unattended)
) WITHOUT ROWID;

CREATE TABLE request_keys (
    session_id TEXT NOT NULL,
    key        TEXT NOT NULL,
    result     TEXT NOT NULL,
    PRIMARY KEY (session_id, key)
) WITHOUT ROWID;

CREATE TABLE prompts (
    hash TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

-- The holder is an entry's id or a submission's.
CREATE TABLE object_refs (
    hash   TEXT NOT NULL,
    holder NOT NULL,
    PRIMARY KEY (hash, holder)
) WITHOUT ROWID;
CREATE INDEX object_refs_by_holder ON object_refs (holder);

CREATE TABLE meta (
    name  TEXT PRIMARY KEY,
    value
) WITHOUT ROWID;
