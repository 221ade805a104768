-- `due` is an ISO date, or a date and time of day, on the user's wall clock wherever they are.
-- AUTOINCREMENT keeps a deleted task's number from naming another task.
CREATE TABLE tasks (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    text       TEXT NOT NULL,
    due        TEXT,
    created_at REAL NOT NULL,
    done_at    REAL
);
CREATE INDEX tasks_in_order ON tasks (done_at DESC, due IS NULL, due);
