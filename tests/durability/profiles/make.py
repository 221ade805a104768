"""Stores a profile that uses every feature, as VERSION.tar.xz beside this file.

    python -m tests.durability.profiles.make

Run it for each release that stores something new. A released archive never changes. Each holds
`profile/`, as `kill -9` left it; `backup.zip`, made of that; and `expected.json`, which has what
the gateway answered before the kill, and the ids that test_stored_profile.py needs to go on.
"""

import io
import json
import os
import shutil
import sys
import tarfile
import time
import urllib.request
from contextlib import closing, suppress
from pathlib import Path

from anyy import __version__
from anyy.conversation.errors import Failed
from anyy.store.objects import Objects
from tests.background.bot_api import TOKEN, BotApi, Refusal
from tests.background.helpers import answer
from tests.ecosystem import mcp_server
from tests.ecosystem.support import finish, use
from tests.history.support import hold_an_input, id_of, talk
from tests.models import streams
from tests.sessions.test_attachments import pdf_with_text, picture, upload
from tests.support.harness import Conversation, Harness, eventually
from tests.support.model import ScriptedModel

FOLDER = Path(__file__).parent
HOME = Path("/tmp/anyy-stored-profile")  # sessions record their folder, so it must name no machine
CONFIG = """\
model = "test/m"
[providers.test]
base_url = "<model>"
context_window = 100_000
[providers.signed]
base_url = "<model>"
api = "anthropic"
prices = "anthropic"
[providers.sealed]
base_url = "<model>"
api = "openai-responses"
[virtual_models.steady]
models = ["test/first", "test/second"]
[retry]
base_delay_s = 600
max_delay_s = 600
[tools]
allow_commands = ["tail"]
allow_tools = ["peer_forecast"]
[budgets]
daily_cost = 5
[telegram]
base_url = "<telegram>"
[mcp.peer]
command = "<python>"
args = ["-S", "<mcp server>", "peer.log", "forecast", <more tools>]
start_wait_s = 20
""".replace("<more tools>", ", ".join(f'"t{number}"' for number in range(30)))
FILES = {
    "memory/USER.md": "- Lives in Tromsø.\n",
    "roles/coach/SOUL.md": "You are a patient coach.\n",
    "skills/brew/SKILL.md": "---\nname: brew\ndescription: Make tea.\n---\nSteep $ARGUMENTS.\n",
}


def aimed(config, model, bot):
    """The settings, with this machine's servers and programs in the places left for them."""
    places = {"model": model.url, "telegram": bot.url, "python": sys.executable}
    for name, value in (places | {"mcp server": mcp_server.__file__}).items():
        config = config.replace(f"<{name}>", value)
    return config


class Maker:
    def __init__(self, anyy, bot):
        self.anyy, self.model, self.bot = anyy, anyy.model, bot
        self.sessions, self.notes = {}, {}

    def session(self, name, **params):
        session = self.anyy.session(title=name, **{"cwd": "/"} | params)
        self.sessions[name] = session.id
        return session

    def history(self):
        tree = self.session("tree", role="coach", effort="low")
        talk(tree, "root", "abandoned Größe 東京")
        tree.rpc("label", entry_id=id_of(tree, "ROOT"), label="good start")
        moved = tree.begin("navigate", entry_id=id_of(tree, "abandoned Größe 東京"), summarize=True)
        self.model.next().reply("The other way led nowhere.")
        moved()
        tree.rpc("model.set", model="steady", effort="high")
        talk(tree, "chosen")
        self.sessions["fork"] = tree.rpc("fork")["session"]["session_id"]
        talk(Conversation(self.anyy, self.sessions["fork"]), "forked")

        compacted = self.session("compacted")
        talk(compacted, *(f"old {number} {'filler ' * 200}" for number in range(4)), "recent")
        done = compacted.begin("compact")
        self.model.next().reply("Four old things were said.")
        done()

        for name, model in [("signed", "signed/claude-sonnet-4-5"), ("sealed", "sealed/m")]:
            streams.exchange(self.session(name, model=model), "why?", "because", thinking="hmm")

    def files(self):
        attached = self.session("attached")
        kinds = {"a.txt": b"a note", "b.png": picture("PNG"), "c.pdf": pdf_with_text("a paper")}
        submission = attached.submit("see", attachments=[upload(*each) for each in kinds.items()])
        finish(attached, submission)

        granted = self.session("granted")
        granted.submit("count")
        self.model.next().use("shell", command="seq 12000")
        finish(granted, answer(granted, approve=True, scope="session"))
        use(granted, "memory", action="add", text="Counts to twelve thousand.")

    def extensions(self):
        use(self.session("loaded"), "find_tools", query="peer_forecast")
        coding = self.session("coding")
        coding.rpc("tools.configure", tools=["tasks", "skill"], codemode="only")
        use(coding, "codemode", code="store['tea'] = [await skill(name='brew') != '', 'oolong']")

    def waiting(self):
        held = self.session("held")
        held.rpc("goal", action="set", text="Run a marathon")
        self.notes["keyed"] = held.submit("once only", key="first")
        self.model.next().fail(400)
        held.wait(self.notes["keyed"])
        hold_an_input(held, "taken back")
        held.rpc("queue.clear", key="clearing")
        hold_an_input(held, "held")
        held.rpc("queue.modes", steering="all")

        for name, tool, arguments in [
            ("approval", "shell", {"command": "echo approved"}),
            ("clarification", "ask_user", {"question": "Which colour?"}),
        ]:
            asking = self.session(name)
            asking.submit("go")
            self.model.next().use(tool, **arguments)
            asking.until("needs_input")
        asking.submit("queued", attachments=[upload("queued.txt", b"a queued note")])

        parent = self.session("parent")
        parent.submit("share it out")
        self.model.next().use("delegate", prompt="easy part")
        self.model.next().reply("easy")
        self.model.next().use("delegate", prompt="hard part")
        self.model.next().use("ask_user", question="How hard?")
        parent.until("needs_input")

    def background(self):
        rpc = self.anyy.rpc
        rpc("task.add", text="File the tax return", due="2200-04-15 9:00")
        rpc("task.update", task_id=rpc("task.add", text="Buy tea")["task_id"], done=True)
        grants = [{"kind": "host", "subject": "example.org"}]
        rpc("schedule.create", prompt="yearly", cron="@yearly", timezone="Europe/Oslo", cwd="/")
        once = rpc("schedule.create", prompt="once", at="2200-01-01T00:00", grants=grants)
        rpc("schedule.pause", schedule_id=once["schedule_id"])
        watch = rpc("schedule.create", prompt="watch", every_s=604_800, resident=True, cwd="/")
        fired = rpc("schedule.run", schedule_id=watch["schedule_id"])
        self.sessions["resident"] = fired["session_id"]
        finish(Conversation(self.anyy, fired["session_id"]), fired["submission_id"])

    def outside(self):
        address, _, code = self.anyy.rpc("dashboard.link")["url"].partition("#code=")
        headers = {"Anyy-Code": code, "User-Agent": "A browser"}
        urllib.request.urlopen(urllib.request.Request(f"{address}ticket", headers=headers)).close()

        self.bot.say(f"/start {self.anyy.rpc('channel.pair')['code']}")
        self.bot.next()
        self.notes["handled update"] = self.bot.say("from the phone")
        self.model.next().reply("delivered")
        self.notes["sent message"] = self.bot.next()["message_id"]
        self.sessions["phone"] = self.anyy.rpc("channel.status")["chats"][0]["session_id"]
        self.bot.before_send = refuse
        self.bot.say("again")
        self.model.next().reply("not yet delivered")
        eventually(lambda: self.anyy.rpc("channel.status")["problem"])

    def delete_halfway(self):
        """A folder in an object's place keeps it from being erased. Returns what undoes that."""
        doomed, content = self.anyy.session(), b"to be forgotten"
        finish(doomed, doomed.submit("forgettable", attachments=[upload("x.txt", content)]))
        self.notes["released"] = doomed.entries()[0]["attachments"][0]["hash"]
        path = Objects(self.anyy.paths.objects).path(self.notes["released"])
        path.unlink()
        path.mkdir()
        with suppress(Failed):
            doomed.rpc("delete")
        return lambda: (path.rmdir(), path.write_bytes(content))

    def cut_off_a_call(self):
        calling = self.session("calling")
        follower = calling.follow()
        calling.submit("run it")
        self.model.next().use("shell", command="echo begun; tail --pid $PPID -f /dev/null")
        answer(calling, approve=True)
        follower.next("tool_output")

    def cut_off_replies(self):
        retrying = self.session("retrying")
        retrying.submit("try it")
        self.model.next().fail(503)
        retrying.until("retrying")
        replying = self.session("replying")
        replying.submit("say it")
        self.model.next().say("half a")
        replying.steer("briefly")
        replying.submit("and then")

    def answers(self):
        """All that can be read of the profile, but for the work that the kill will cut off."""
        found = []

        def ask(method, unstored=(), **params):
            result = self.anyy.rpc(method, **params)
            kept = {name: value for name, value in result.items() if name not in unstored}
            found.append({"method": method, "params": params, "result": kept})
            return result

        for listed in self.anyy.rpc("session.list", limit=500)["sessions"]:
            if listed["status"] == "running":
                continue
            of_session = {"session_id": listed["session_id"]}
            ask("session.get", ["notices"], **of_session)
            ask("session.goal", action="status", **of_session)
            ask("session.queue.modes", **of_session)
            ask("session.history", **of_session)
            for entry in ask("session.tree", **of_session)["entries"]:
                if entry["kind"] == "user":
                    ask("session.wait", submission_id=entry["submission_id"])
                for attachment in entry.get("attachments", ()):
                    ask("object.get", hash=attachment["hash"])
        for query in ("grosse 東京", "four old", "forgettable"):
            ask("session.search", query=query)
        ask("usage.list", days=36_500, by=["day", "model", "session"])
        ask("task.list")
        ask("task.list", done=True)
        ask("schedule.list")
        ask("skill.expand", name="brew", arguments="three minutes")
        ask("dashboard.browsers")
        return found


def refuse(text):
    raise Refusal(502, "Bad Gateway")


def fill(anyy, bot):
    paths, maker = anyy.paths, Maker(anyy, bot)
    for name, text in (FILES | {"config.toml": aimed(CONFIG, anyy.model, bot)}).items():
        (paths.root / name).parent.mkdir(parents=True, exist_ok=True)
        (paths.root / name).write_text(text, encoding="utf-8")
    paths.keys.write_text(f"TELEGRAM_BOT_TOKEN={TOKEN}\n")
    anyy.start_process()
    maker.history()
    maker.files()
    maker.extensions()
    maker.waiting()
    maker.background()
    maker.outside()
    put_back = maker.delete_halfway()
    maker.cut_off_a_call()
    answers = maker.answers()
    maker.cut_off_replies()
    anyy.kill()
    put_back()
    paths.config.write_text(CONFIG)
    return {"at": time.time(), "sessions": maker.sessions, **maker.notes, "answers": answers}


def pack(anyy, expected):
    def anonymous(member):
        name = Path(member.name).name
        if name in (".env", "logs", "state.db-shm") or name.startswith(("gateway.", "start.")):
            return None
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    shutil.copytree(anyy.paths.root, HOME / "profile")
    anyy.run("backup", "create", HOME / "backup.zip").check_returncode()
    (HOME / "expected.json").write_text(json.dumps(expected, indent=1))
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:xz") as archive:
        for name in ("profile", "backup.zip", "expected.json"):
            archive.add(HOME / name, name, filter=anonymous)
    (FOLDER / f"{__version__}.tar.xz").write_bytes(packed.getvalue())


def main():
    os.environ.clear()
    os.environ.update(PATH=os.defpath, TZ="UTC", ANYY_HOME=str(HOME), HOME=str(HOME))
    os.environ["PYTHONPATH"] = str(FOLDER.parents[2])
    HOME.mkdir()
    with closing(ScriptedModel()) as model, closing(BotApi(gap_s=0)) as bot:
        anyy = Harness(HOME, model)
        try:
            pack(anyy, fill(anyy, bot))
        finally:
            anyy.stop()
            shutil.rmtree(HOME)


if __name__ == "__main__":
    main()
