"""`kill -9` of a real gateway under load."""

import contextlib
import itertools
import random
import threading
import time

import pytest

from anyy.client import Client, Disconnected, NoGateway, calls
from anyy.conversation.errors import TooLarge
from tests.durability import audit

SESSIONS = 6


def slow_echo(call):
    for _ in range(3):
        call.say("… ")
        time.sleep(0.002)
    call.reply(call.said[-1])


class Sender(threading.Thread):
    """Sends numbered inputs without pause, and repeats any that a kill left unanswered."""

    def __init__(self, session):
        super().__init__(daemon=True)
        self.session = session
        self.accepted, self.results = {}, {}
        self.should_stop = False

    def run(self):
        while not self.should_stop:
            with contextlib.suppress(NoGateway, Disconnected, TooLarge):
                self._send_until_killed()
            time.sleep(0.005)

    def _send_until_killed(self):
        with Client(self.session.harness.paths) as client:
            for number in itertools.count(len(self.accepted)):
                text, queue = f"m{number}", "steering" if number % 3 == 1 else "follow_up"
                sent = client.send(calls.submit(self.session.id, text, key=text, queue=queue))
                submission = self.accepted[text] = sent["submission_id"]
                if self.should_stop:
                    return
                if number % 3 == 2:
                    with contextlib.suppress(TimeoutError):
                        self.results[submission] = client.send(calls.wait(submission), 0.2)


@pytest.mark.parametrize("kills", [3, pytest.param(200, marks=pytest.mark.long)])
def test_nothing_acknowledged_is_lost_or_doubled(profile, model, kills):
    profile.configure(provider="context_window = 10_000_000")
    model.script = slow_echo
    moments = random.Random(kills)
    profile.start_process()
    senders = [Sender(profile.session()) for _ in range(SESSIONS)]
    for sender in senders:
        sender.start()
    for _ in range(kills):
        time.sleep(moments.random() * 0.2)
        profile.kill()
        model.check_requests()
        model.calls.clear()
        profile.start_process()
    for sender in senders:
        sender.should_stop = True
        sender.join()

    for sender in senders:
        audit.settle(sender.session)
        inputs = audit.inputs_of(sender.session)
        assert len(inputs) == len(set(inputs))
        assert sender.accepted and set(sender.accepted) <= set(inputs)
        assert {each: sender.session.wait(each) for each in sender.results} == sender.results
    profile.stop()
    audit.check_integrity(profile.paths)
    print(f"{sum(len(sender.accepted) for sender in senders)} inputs across {kills} kills")
