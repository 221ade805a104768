-- The columns beside `body` repeat what the scheduler looks up.
CREATE TABLE schedules (
    number     INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    wake_at    REAL,
    valid_from REAL,
    session_id TEXT,
    body       TEXT NOT NULL
);
CREATE INDEX schedules_by_wake ON schedules (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX schedules_by_validity ON schedules (valid_from) WHERE valid_from IS NOT NULL;
CREATE INDEX schedules_by_session ON schedules (session_id) WHERE session_id IS NOT NULL;

CREATE TRIGGER schedule_keeps_grants AFTER DELETE ON sessions BEGIN
    UPDATE schedules SET body = json_set(body, '$.grants', json(old.state -> 'grants'))
    WHERE session_id = old.id AND old.state -> 'grants' IS NOT NULL;
END;

-- `relayed` is the child's question that its parent asks in its place.
CREATE TABLE delegations (
    child_id  TEXT PRIMARY KEY,
    parent_id TEXT NOT NULL,
    account   TEXT NOT NULL,
    relayed   TEXT
) WITHOUT ROWID;
CREATE INDEX delegations_by_account ON delegations (account);
CREATE INDEX delegations_by_parent ON delegations (parent_id);
CREATE INDEX delegations_relayed ON delegations (child_id) WHERE relayed IS NOT NULL;

CREATE TRIGGER delegations_go_with_parent AFTER DELETE ON sessions BEGIN
    DELETE FROM delegations WHERE parent_id = old.id;
END;
