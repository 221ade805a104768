"""One scenario, with a fault at its first commit, then at its second, and so on to its end."""

import contextlib
import itertools

import pytest

from anyy.client import calls
from anyy.conversation.errors import Failed
from tests.durability import audit
from tests.durability.faulty_disk import FaultyDisk
from tests.support.harness import Harness

pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")


def script(call):
    if call.said[-1] == "slow":
        call.say("thinking")
    elif call.said[-1] == "use a tool" and not call.results:
        call.use("no_such_tool")
    else:
        call.reply(f"echo: {call.said[-1]}")


class Scenario:
    def __init__(self, anyy, disk):
        self.anyy, self.disk = anyy, disk
        self.session = None
        self.accepted, self.results = {}, {}
        self.cancelled, self.refusal = None, None

    def play(self):
        try:
            self._steps()
        except Failed as error:
            self.refusal = str(error)
        except PowerLost:
            pass

    def _steps(self):
        session = self.session = self.anyy.session()
        self._finish(self._submit("use a tool"))
        slow = self._submit("slow")
        follow_up = self._submit("follow-up")
        self._submit("steering", queue="steering")
        unwanted = session.submit("unwanted")
        session.rpc("queue.cancel", submission_id=unwanted)
        self.cancelled = unwanted
        session.rpc("abort")
        self._finish(slow)
        session.rpc("continue")
        self._finish(follow_up)

    def _submit(self, text, **params):
        self.accepted[text] = self.session.submit(text, **params)
        return self.accepted[text]

    def _finish(self, submission):
        client = self.anyy.client
        waiting = client.begin(calls.wait(submission))
        while not self.disk.has_lost_power:
            with contextlib.suppress(TimeoutError):
                self.results[submission] = client.result(waiting, timeout=0.02)
                return
        raise PowerLost

    def check(self):
        self.anyy.model.echo()
        if self.session is None:
            return
        audit.settle(self.session)
        inputs = audit.inputs_of(self.session)
        assert [text for text in self.accepted if inputs.count(text) != 1] == []
        assert set(inputs) <= {*self.accepted, "unwanted"}, "a refused input ran"
        assert {each: self.session.wait(each) for each in self.results} == self.results
        if self.cancelled:
            assert self.session.wait(self.cancelled)["outcome"] == "removed"


class PowerLost(Exception):
    pass


def every_commit(tmp_path, model, fault, **options):
    for at in itertools.count():
        anyy, disk = Harness(tmp_path / f"home{at}", model), FaultyDisk(fault, at, **options)
        model.script = script
        anyy.start(disk.name)
        disk.is_armed = True
        scenario = Scenario(anyy, disk)
        try:
            scenario.play()
            if not disk.struck.is_set():
                assert at >= 12, "the scenario has fewer commits than it should"
                return
            yield anyy, disk, scenario
        finally:
            anyy.stop()
        audit.check_integrity(anyy.paths)


def test_what_was_acknowledged_survives_a_power_loss(tmp_path, model):
    for anyy, disk, scenario in every_commit(tmp_path, model, "power"):
        anyy.stop()
        disk.restore_power(anyy.paths.database)

        # The power fails again at recovery's first commit.
        again = FaultyDisk("power")
        again.is_armed = True
        anyy.start(again.name).stop()
        again.restore_power(anyy.paths.database)

        model.echo()
        anyy.start()
        scenario.check()


@pytest.mark.parametrize("lasting", [1, 3])
def test_a_full_disk_refuses_with_the_cause_and_leaves_memory_and_disk_agreeing(
    tmp_path, model, lasting
):
    for anyy, disk, scenario in every_commit(tmp_path, model, "full", lasting=lasting):
        assert scenario.refusal is None or "is full" in scenario.refusal
        disk.is_armed = False
        model.echo()
        for call in model.calls:
            if not call.done.is_set():
                call.cut()
        scenario.check()
        if scenario.session:
            in_memory = scenario.session.get()
            anyy.restart()
            assert scenario.session.get() == in_memory
