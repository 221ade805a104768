import pytest

from anyy.client.wire import Call
from anyy.conversation.errors import Invalid, TooLarge
from anyy.conversation.timing import DAY_S
from tests.background.helpers import background_sessions
from tests.background.test_budgets import unattended, work
from tests.support.caps import UNDER_CAPS
from tests.support.harness import eventually

pytestmark = UNDER_CAPS


def test_helpers_at_once_and_in_all(anyy, session, model):
    submission = session.submit("go")
    model.next().use_all(*[("delegate", {"prompt": f"task {n}"}) for n in range(51)])
    working = [model.next() for _ in range(8)]
    for done in range(50 - 8):
        assert len(background_sessions(anyy)) == 8 + done
        working.pop(0).reply("ok")
        working.append(model.next())
    for call in working:
        call.reply("ok")

    (last := model.next()).reply("done")
    (refusal,) = [result for result in last.results if result != "ok"]
    assert "50 times" in refusal and len(last.results) == 51
    assert session.wait(submission)["outcome"] == "completed"


def test_the_depth_of_helpers(anyy, session, model):
    session.submit("go")
    for _ in range(3):
        model.next().use("delegate", prompt="deeper")
    assert "2 deep" in model.next().results[0]
    assert len(background_sessions(anyy)) == 2


@pytest.mark.parametrize(
    ("unit", "cap", "step"), [("tokens", 1_000_000, 1), ("cost", 2, 1 / 1_024)]
)
def test_the_budget_of_a_scheduled_turn(anyy, model, unit, cap, step):
    session, submission = unattended(anyy)
    spend(model.next(), unit, cap - step)
    spend(model.next(), unit, step)
    assert f"budgets.background_execution_{unit}" in session.wait(submission)["error"]
    assert len(model.calls) == 2


@pytest.mark.parametrize(
    ("unit", "cap", "step"), [("tokens", 20_000_000, 1), ("cost", 10, 1 / 1_024)]
)
def test_the_budget_of_a_scheduled_day(anyy, model, unit, cap, step):
    for amount in (cap - step, step):
        session, submission = unattended(anyy)
        spend(model.next(), unit, amount)
        session.wait(submission)
    session, submission = unattended(anyy)
    assert f"budgets.background_daily_{unit}" in session.wait(submission)["error"]
    assert len(model.calls) == 2


def spend(call, unit, amount):
    work(call, **{unit: amount - 1 if unit == "tokens" else amount})  # it adds a token of output


def test_the_shortest_and_longest_interval(anyy, model):
    model.echo()
    ten_years = 3_660 * DAY_S
    for every_s in (0.99, ten_years + 1):
        with pytest.raises(Invalid, match="every_s"):
            anyy.rpc("schedule.create", prompt="check", every_s=every_s)
    for every_s in (ten_years, 1):
        anyy.rpc("schedule.create", prompt=f"each {every_s}", every_s=every_s)
    eventually(lambda: len(model.calls) >= 3)
    assert {call.said[0] for call in model.calls} == {"each 1"}


def test_the_grants_and_tools_of_a_schedule(anyy):
    def create(grants=1_000, characters=4_096, tools=10_000):
        granted = [{"kind": "command", "subject": "x" * characters}] * grants
        wish = {"prompt": "check", "at": "2999-01-01", "grants": granted, "tools": ["read"] * tools}
        anyy.rpc("schedule.create", **wish)

    create()
    for past in ({"grants": 1_001}, {"characters": 4_097}, {"tools": 10_001}):
        with pytest.raises(Invalid, match=r"grant|tools"):
            create(**past)


def test_the_number_of_schedules(anyy, session):
    wish = {"prompt": "check", "every_s": DAY_S}
    for _ in range(100):
        sent = [anyy.client.begin(Call("schedule.create", wish)) for _ in range(1_000)]
        made = [anyy.client.result(each) for each in sent]
    with pytest.raises(TooLarge, match="100,000 schedules"):
        anyy.rpc("schedule.create", **wish)

    assert len(anyy.rpc("schedule.list")["schedules"]) == 500
    assert len(anyy.run("schedule", "list").stdout.splitlines()) == 1 + 100_000
    anyy.rpc("schedule.delete", schedule_id=made[0]["schedule_id"])
    anyy.rpc("schedule.create", **wish)
    session.exchange("still there?")
