"""Keeping the user's to-do list."""

from anyy.conversation.errors import NotFound
from anyy.conversation.tasks import Task, checked_due, checked_text
from anyy.store.database import Db


def add(db: Db, text: str, due: str | None, now: float) -> Task:
    values = (checked_text(text), checked_due(due or "", now), now)
    return Task(
        *db.execute("INSERT INTO tasks VALUES (NULL, ?, ?, ?, NULL) RETURNING *", values).get
    )


def update(
    db: Db, task_id: int, text: str | None, due: str | None, done: bool | None, now: float
) -> Task:
    """What is None stays as it is."""
    task = load(db, task_id)
    if text is not None:
        task = task._replace(text=checked_text(text))
    if due is not None:
        task = task._replace(due=checked_due(due, now))
    if done is not None:
        task = task._replace(done_at=(task.done_at or now) if done else None)
    db.execute("REPLACE INTO tasks VALUES (?, ?, ?, ?, ?)", task)
    return task


def delete(db: Db, task_id: int) -> None:
    db.execute("DELETE FROM tasks WHERE id = ?", (load(db, task_id).task_id,))


def load(db: Db, task_id: int) -> Task:
    if row := db.execute("SELECT * FROM tasks WHERE id = ?", (task_id,)).get:
        return Task(*row)
    raise NotFound(f"There is no task {task_id}. List the tasks to see their numbers.")


def page(db: Db, *, done: bool, skip: int, limit: int) -> tuple[list[Task], int]:
    """Open tasks by due date, or done ones from the latest; and how many there are in all."""
    which = "FROM tasks WHERE done_at " + ("NOT NULL" if done else "IS NULL")
    rows = db.execute(
        f"SELECT * {which} ORDER BY done_at DESC, due IS NULL, due, id LIMIT ? OFFSET ?",
        (limit, skip),
    )
    return list(map(Task._make, rows)), db.execute(f"SELECT count(*) {which}").get
