import json
from datetime import datetime

import pytest

from anyy.conversation.errors import Invalid, NotFound, TooLarge
from anyy.conversation.tasks import Task, checked_due

THURSDAY_NOON = datetime(2030, 1, 31, 12).timestamp()


def texts(anyy, **params):
    return [task["text"] for task in anyy.rpc("task.list", **params)["tasks"]]


def test_tasks_last_and_are_listed_by_due_date(anyy):
    for text, due in [("someday", None), ("late", "2999-01-02"), ("early", "2000-01-01 08:30")]:
        anyy.rpc("task.add", text=text, due=due)
    anyy.restart()
    first = anyy.rpc("task.list", limit=2)
    assert [(each["text"], each["overdue"]) for each in first["tasks"]] == [
        ("early", True),
        ("late", False),
    ]
    assert texts(anyy, cursor=first["next_cursor"]) == ["someday"]


def test_a_task_is_finished_reopened_and_deleted(anyy):
    task_id = anyy.rpc("task.add", text="pay", due="2000-01-01")["task_id"]
    assert not anyy.rpc("task.update", task_id=task_id, done=True)["overdue"]
    assert (texts(anyy), texts(anyy, done=True)) == ([], ["pay"])
    reopened = anyy.rpc("task.update", task_id=task_id, done=False, due="none")
    assert (reopened["text"], reopened["due"], reopened["done_at"]) == ("pay", None, None)

    anyy.rpc("task.delete", task_id=task_id)
    assert anyy.rpc("task.add", text="next")["task_id"] != task_id
    with pytest.raises(NotFound):
        anyy.rpc("task.update", task_id=task_id, done=True)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        (" Today ", "2030-01-31"),
        ("tomorrow", "2030-02-01"),
        ("MON", "2030-02-04"),
        ("thursday", "2030-02-07"),
        ("2030-03-01", "2030-03-01"),
        ("2030-03-01t08:30:59", "2030-03-01T08:30"),
    ],
)
def test_due_dates_as_people_type_them(typed, stored):
    assert checked_due(typed, THURSDAY_NOON) == stored


def test_a_date_is_overdue_only_once_its_day_is_over():
    dues = ["2030-01-30", "2030-01-31", "2030-01-31T11:59", "2030-01-31T12:01"]
    overdue = [Task(1, "x", due, 0, None).is_overdue(THURSDAY_NOON) for due in dues]
    assert overdue == [True, False, True, False]


@pytest.mark.parametrize(
    ("params", "error"),
    [
        ({"text": " "}, Invalid),
        ({"text": "x", "due": "01/02/2030"}, Invalid),
        ({"text": "x", "due": "2030-02-30"}, Invalid),
        ({"text": "x" * 10_001}, TooLarge),
    ],
)
def test_a_bad_task_is_refused(anyy, params, error):
    with pytest.raises(error):
        anyy.rpc("task.add", **params)
    assert texts(anyy) == []


def test_the_agent_and_the_command_line_share_one_list(anyy, session, model):
    assert "Added task 1" in anyy.run("tasks", "add", "Buy", "milk").stdout
    session.submit("update my list")
    model.next().use_all(
        ("tasks", {"action": "add", "text": "File taxes", "due": "2000-04-15"}),
        ("tasks", {"action": "done", "task_id": 1}),
        ("tasks", {}),
    )
    assert model.next().results[-1] == "2. [ ] File taxes (overdue 2000-04-15)"
    assert "2000-04-15 (overdue)  File taxes" in anyy.run("tasks").stdout
    finished = json.loads(anyy.run("tasks", "list", "--done", "--json").stdout)["tasks"]
    assert [task["text"] for task in finished] == ["Buy milk"]
    assert session.rpc("goal", action="status") == {"goal": None}
