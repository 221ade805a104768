"""What earlier releases stored must open whole. profiles/make.py makes the archives."""

import base64
import json
import re
import shutil
import tarfile
import time
from contextlib import closing

import pytest

from anyy.gateway.channels import telegram
from anyy.store import database
from anyy.store.objects import Objects
from tests.background.bot_api import TOKEN, BotApi
from tests.background.helpers import answer
from tests.durability.audit import check_integrity
from tests.durability.profiles.make import FILES, FOLDER, aimed
from tests.ecosystem.support import finish, use
from tests.models import streams
from tests.support.harness import Conversation, eventually

ARCHIVES = sorted(FOLDER.glob("*.tar.xz"))
YEAR_S = 365 * 86_400


def unpack(archive, folder):
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
    return folder


def within(actual, expected):
    """`actual` without the fields that were added since `expected` was stored."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {name: within(actual[name], expected[name]) for name in expected if name in actual}
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return list(map(within, actual, expected))
    return actual


class Stored:
    """One archive, opened at a time of the test's choosing, among the test's own servers."""

    def __init__(self, folder, anyy, bot, monkeypatch):
        self.folder, self.anyy, self.bot, self._monkeypatch = folder, anyy, bot, monkeypatch
        self.expected = json.loads((folder / "expected.json").read_bytes())

    def __getitem__(self, name):
        return Conversation(self.anyy, self.expected["sessions"][name])

    def open(self, after_s=60):
        shutil.copytree(self.folder / "profile", self.anyy.paths.root, dirs_exist_ok=True)
        return self.start(after_s)

    def start(self, after_s):
        paths, real_time = self.anyy.paths, time.time
        shift = self.expected["at"] + after_s - real_time()
        self._monkeypatch.setattr(time, "time", lambda: real_time() + shift)
        paths.config.write_text(aimed(paths.config.read_text(), self.anyy.model, self.bot))
        paths.keys.write_text(f"TELEGRAM_BOT_TOKEN={TOKEN}\n")
        self.anyy.start()
        return self

    def resume(self):
        """Opens it, and returns the first model call of each turn that was cut off."""
        self.open()
        return {call.said[0]: call for call in [self.anyy.model.next() for _ in range(3)]}

    def check_answers(self, but=()):
        for asked in self.expected["answers"]:
            if asked["method"] not in but:
                actual = self.anyy.rpc(asked["method"], **asked["params"])
                assert within(actual, asked["result"]) == asked["result"], asked["method"]


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name)
def stored(request, profile, tmp_path, monkeypatch):
    monkeypatch.setattr(telegram, "SEND_GAP_S", 0)
    with closing(BotApi(gap_s=0)) as bot:
        yield Stored(unpack(request.param, tmp_path / "stored"), profile, bot, monkeypatch)
        profile.stop()


def test_each_table_of_the_schema_has_rows_in_a_stored_profile(tmp_path):
    listing = """SELECT name FROM pragma_table_list
                 WHERE type IN ('table', 'virtual') AND name NOT LIKE 'sqlite%'"""
    with closing(database.open_writer(tmp_path / "new.db")) as db:
        empty = set(db.execute(listing).get)
    for archive in ARCHIVES:
        path = unpack(archive, tmp_path / archive.name) / "profile" / "state.db"
        with closing(database.open_reader(path)) as db:
            tables = db.execute(listing).get
            empty -= {name for name in tables if db.execute(f"SELECT 1 FROM {name} LIMIT 1").get}
    assert not empty, "Use these tables in profiles/make.py, and store a new profile with it."


def test_everything_reads_as_it_did(stored):
    stored.open().check_answers()
    assert stored.anyy.rpc("gateway.status")["problems"] == []
    assert "coach" in stored.anyy.rpc("role.list")["roles"]
    check_integrity(stored.anyy.paths)


def test_the_model_is_sent_what_each_session_held(stored):
    stored.resume()
    fork = stored["fork"].exchange("next")
    assert (fork.body["model"], fork.body["reasoning_effort"]) == ("first", "high")
    assert "patient coach" in fork.system and "Tromsø" in fork.system and "Make tea" in fork.system
    assert "led nowhere" in fork.said[1] and fork.said[2:] == ["chosen", "forked", "next"]

    compacted = stored["compacted"].exchange("next").said
    assert "Four old things" in compacted[0] and compacted[-2:] == ["recent", "next"]
    assert not [text for text in compacted if text.startswith("old 0")]

    sent = json.dumps(stored["attached"].exchange("next").messages)
    assert "a note" in sent and "a paper" in sent and "data:image/png;base64," in sent
    assert "Counts to twelve thousand." in sent
    for name in ("signed", "sealed"):
        assert streams.SIGNATURE in json.dumps(streams.exchange(stored[name]).body)


def test_grants_loaded_tools_and_stored_values_hold(stored):
    stored.resume()
    assert use(stored["granted"], "shell", command="seq 12000").split()[:2] == ["1", "2"]
    assert use(stored["loaded"], "peer_forecast", text="rain") == "rain"
    assert use(stored["coding"], "codemode", code="store") == "{'tea': [True, 'oolong']}"

    first_result = next(each for each in stored["granted"].entries() if each.get("tool"))
    (spilled,) = re.findall(r"objects/\w\w/(\w{64})", first_result["text"])
    whole = base64.b64decode(stored.anyy.rpc("object.get", hash=spilled)["data"])
    assert whole.split() == [b"%d" % number for number in range(1, 12_001)]


def test_keys_are_remembered_and_held_inputs_run(stored, model):
    stored.resume()
    held = stored["held"]
    assert held.submit("once only", key="first") == stored.expected["keyed"]
    (cleared,) = held.rpc("queue.clear", key="clearing")["inputs"]
    assert (cleared["text"], held.waiting()) == ("taken back", ["held"])
    assert finish(held, held.rpc("continue")["submission_id"]).said[-1] == "held"


def test_open_questions_can_be_answered(stored, model):
    stored.resume()
    approval, parent, clarification = stored["approval"], stored["parent"], stored["clarification"]
    assert finish(approval, answer(approval, approve=True)).results[-1].startswith("approved")

    submission, helper = answer(parent, text="very"), model.next()
    helper.reply(f"{helper.results[0]} hard")
    assert finish(parent, submission).results == ["easy", "very hard"]

    assert finish(clarification, answer(clarification, text="red")).results == ["red"]
    assert "a queued note" in model.next().said[-1]


def test_work_that_was_cut_off_goes_on(stored, model):
    calls = stored.resume()
    assert sorted(calls) == ["run it", "say it", "try it"]
    assert "its outcome is unknown" in calls["run it"].results[0]
    model.echo()
    calls["say it"].reply("whole")
    eventually(lambda: stored["replying"].transcript()[-1] == ("assistant", "echo: and then"))
    said = [text for kind, text in stored["replying"].transcript() if kind == "user"]
    assert said == ["say it", "briefly", "and then"]


def test_a_half_done_deletion_is_finished(stored):
    released = Objects(stored.anyy.paths.objects).path(stored.expected["released"])
    stored.open()
    stored.anyy.session().rpc("delete")
    assert (stored.folder / "profile" / released.relative_to(stored.anyy.paths.root)).exists()
    assert not released.exists()


def test_the_channel_goes_on_where_it_was(stored, model):
    stored.resume()
    assert stored.bot.next()["text"] == "not yet delivered"
    model.echo()
    stored.bot.deliver(stored.expected["handled update"])
    stored.bot.update_ids = iter(range(900, 999))
    stored.bot.say("/new", message_id=900)
    stored.bot.next()
    reply_to = {"message_id": stored.expected["sent message"]}
    stored.bot.say("about that", message_id=901, reply_to_message=reply_to)
    assert stored.bot.next()["text"] == "echo: about that"
    said = [text for kind, text in stored["phone"].transcript() if kind == "user"]
    assert said == ["from the phone", "again", "about that"]


def test_years_later_schedules_fire_once_and_stale_work_is_held(stored, model):
    model.echo()
    stored.open(after_s=10 * YEAR_S)
    assert stored["replying"].until("idle")["can_continue"]
    assert stored["replying"].waiting() == ["briefly", "and then"]
    eventually(lambda: len(stored["resident"].entries()) == 4 and len(model.calls) == 2)
    assert sorted(call.said[-1].split()[0] for call in model.calls) == ["watch", "yearly"]


def test_the_backup_restores_whole_and_starts_nothing(stored, model):
    anyy = stored.anyy
    anyy.run("backup", "restore", "--force", stored.folder / "backup.zip").check_returncode()
    stored.start(after_s=60)
    stored.check_answers(but=("session.get", "schedule.list", "dashboard.browsers"))
    for name, text in FILES.items():
        assert (anyy.paths.root / name).read_text(encoding="utf-8") == text
    assert stored["phone"].get()["cwd"] == str(anyy.paths.workspace)
    assert [each["paused"] for each in anyy.rpc("schedule.list")["schedules"]] == [True] * 3
    assert stored["replying"].until("idle")["can_continue"] and model.calls == []

    approval = stored["approval"]
    assert finish(approval, answer(approval, approve=True)).results[-1].startswith("approved")
