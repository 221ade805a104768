import asyncio
import itertools
import re
import threading
import time

import pytest

from anyy.conversation import limits
from anyy.conversation.conversation import NOTHING_TO_REPORT
from anyy.conversation.errors import Failed, NotFound
from anyy.gateway.channels import bridge, channel, outbox, telegram
from anyy.store import channels
from tests.background.bot_api import OWNER, TOKEN, Refusal, keys_of
from tests.background.helpers import answer, background_sessions
from tests.support.harness import Conversation, eventually
from tests.support.model import PATIENCE_S

STRANGER = 666


def current(anyy):
    return Conversation(anyy, anyy.rpc("channel.status")["chats"][0]["session_id"])


def assert_nothing_more(bot):
    """Updates and messages both keep their order, so anything pending would come first."""
    bot.say("/help")
    assert "/steer" in bot.next()["text"]


def fail_twice(monkeypatch, name):
    write, attempts = getattr(channels, name), itertools.count(1)

    def attempt(*arguments):
        if next(attempts) <= 2:
            raise Failed("The disk is full.")
        write(*arguments)

    monkeypatch.setattr(channels, name, attempt)


def test_only_the_account_with_the_code_is_heard(api, anyy, model):
    model.echo()
    assert api.requests == []
    printed = anyy.run("telegram", "pair").stdout
    code = re.search(r"https://t\.me/test_bot\?start=(\w+)", printed)[1]
    api.say("/start 0123456789abcdef", STRANGER)
    api.say(f"/start {code}", chat={"id": -5, "type": "group"})
    api.say(f"/start {code}")
    api.say(f"/start {code}", STRANGER)
    api.say("let me in", STRANGER)
    api.say("in a group", chat={"id": -5, "type": "group"})
    api.say("hello")

    greeting, reply = api.next(), api.next()
    assert (greeting["chat_id"], reply["chat_id"]) == (OWNER, OWNER)
    assert reply["text"] == "echo: hello" and "parse_mode" not in reply
    assert reply["link_preview_options"] == {"is_disabled": True}
    assert len(model.calls) == 1
    assert "telegram:7" in anyy.run("telegram", "status").stdout


def test_an_expired_code_pairs_nobody(bot, anyy, monkeypatch):
    monkeypatch.setattr(bridge, "PAIRING_S", -1)
    bot.say(f"/start {anyy.rpc('channel.pair')['code']}", STRANGER)
    assert_nothing_more(bot)
    assert len(anyy.rpc("channel.status")["chats"]) == 1


def test_a_busy_session_takes_follow_ups_and_steering(bot, anyy, model):
    bot.say("one")
    call = model.next()
    bot.say("two")
    bot.say("/Steer@test_bot be brief")
    eventually(lambda: current(anyy).waiting() == ["be brief", "two"])
    eventually(lambda: "sendChatAction" in bot.requests)
    model.echo()
    call.use("tasks")
    assert [bot.next()["text"], bot.next()["text"]] == ["echo: be brief", "echo: two"]


def test_stop_holds_what_waits_until_continue(bot, model):
    bot.say("/stop")
    assert bot.next()["text"] == "Nothing is running."
    bot.say("one")
    call = model.next()
    bot.say("two")
    bot.say("/stop")
    assert "still waiting: 1" in bot.next()["text"]
    call.wait_until_abandoned()

    bot.say("/continue")
    model.next().fail(400)
    assert "scripted 400" in bot.next()["text"]


def test_only_a_button_approves_and_only_its_own_question(bot, anyy, model):
    bot.say("go")
    model.next().use_all(("launch", {}), ("launch", {}))
    first = bot.next()
    assert "Launch?" in first["text"] and "calls of launch" in first["text"]
    bot.say("yes")
    assert "waits until" in bot.next()["text"]
    bot.pair(anyy, STRANGER)
    bot.press(first, "Allow once", STRANGER)
    assert "no conversation of this chat" in bot.next()["text"]

    bot.press(first, "Allow once")
    (second,) = [each for each in (bot.next(), bot.next()) if keys_of(each)]
    bot.press(first, "Allow once")
    assert "closed" in bot.next()["text"]
    bot.press(second, "Deny")
    assert model.next().results == ["launched", "The user denied this call."]
    assert "answerCallbackQuery" in bot.requests


def test_an_approval_spells_out_what_would_reorder_or_hide_its_text(bot, model):
    bot.say("go")
    model.next().use("shell", command="./run '\u202egol.txt\x1b'")
    assert bot.next()["text"].count("./run '<U+202E>gol.txt<U+001B>'") == 2


def test_text_answers_the_question_of_a_helper(bot, model):
    bot.say("go")
    model.next().use("delegate", prompt="paint")
    model.next().use("ask_user", question="Colour?")
    assert bot.next()["text"] == "Helper “paint”: Colour?"
    bot.say("red")
    call = model.next()
    call.reply("painted")
    model.next().reply("done")
    assert (call.results, bot.next()["text"]) == (["red"], "done")


def test_an_update_that_comes_again_after_a_restart_is_taken_once(bot, anyy, model):
    model.echo()
    update = bot.say("once")
    assert bot.next()["text"] == "echo: once"
    eventually(bot.is_waiting)
    eventually(lambda: not anyy.rpc("channel.status")["chats"][0]["unsent"])
    anyy.stop()
    bot.end_poll()
    bot.deliver(update)
    time.sleep(bot.gap_s)
    anyy.start()
    assert_nothing_more(bot)
    assert len(model.calls) == 1


@pytest.mark.parametrize("is_answer", [False, True])
def test_an_update_is_taken_once_though_noting_it_fails(bot, anyy, model, monkeypatch, is_answer):
    if is_answer:
        bot.say("go")
        model.next().use("ask_user", question="Colour?")
        bot.next()
        eventually(bot.is_waiting)
    fail_twice(monkeypatch, "finish")
    bot.say("red")
    call = model.next()
    assert_nothing_more(bot)
    assert [*call.said, *call.results].count("red") == 1
    assert current(anyy).waiting() == []


def test_a_reply_is_sent_once_though_noting_that_fails(bot, anyy, model, monkeypatch):
    eventually(lambda: not anyy.rpc("channel.status")["chats"][0]["unsent"])
    fail_twice(monkeypatch, "part_sent")
    model.echo()
    bot.say("one")
    assert bot.next()["text"] == "echo: one"
    assert_nothing_more(bot)


def test_updates_are_heard_when_their_ids_start_lower_after_a_quiet_week(bot):
    eventually(bot.is_waiting)
    bot.end_poll()
    eventually(bot.is_waiting)
    bot.update_ids = itertools.count(3)
    assert_nothing_more(bot)


def test_a_long_reply_is_split_and_goes_on_where_a_kill_cut_it(api, profile, model):
    anyy = profile.start_process()
    api.pair(anyy)
    reached, killed = threading.Event(), threading.Event()

    def hold_the_second_part(text):
        if text.startswith("b") and not killed.is_set():
            reached.set()
            killed.wait(PATIENCE_S)
            raise Refusal(502, "Bad Gateway")

    api.before_send = hold_the_second_part
    api.say("write")
    model.next().reply("a" * 3_000 + "\n" + "b" * 3_000 + " " + "😀" * 1_000)
    assert reached.wait(PATIENCE_S)
    anyy.kill()
    killed.set()
    anyy.start_process()
    assert [api.next()["text"].strip() for _ in range(3)] == [
        "a" * 3_000,
        "b" * 3_000,
        "😀" * 1_000,
    ]


def test_an_approval_too_long_to_show_has_no_buttons(bot, model, monkeypatch):
    monkeypatch.setattr(outbox, "MAX_PARTS", 1)
    bot.say("go")
    model.next().use("schedule", prompt="x" * 9_000, every_s=60)
    first, last = bot.next(), bot.next()
    assert "anyy --resume" in last["text"] and keys_of(first) == keys_of(last) == []


def test_a_429_is_waited_out_a_502_retried_and_a_403_given_up(bot, model):
    refusals = [Refusal(429, "Too Many Requests", retry_after=1), Refusal(502, "Bad Gateway")]
    attempts = []

    def refuse(text):
        attempts.append(time.monotonic())
        if refusals:
            raise refusals.pop(0)
        if text == "echo: two":
            raise Refusal(403, "Forbidden: bot was blocked by the user")

    bot.before_send = refuse
    model.echo()
    for text in ("one", "two", "three"):
        bot.say(text)
    assert [bot.next()["text"], bot.next()["text"]] == ["echo: one", "echo: three"]
    assert attempts[1] - attempts[0] >= 0.99


def test_a_fork_may_not_send_and_its_source_still_may(bot, anyy, model):
    model.echo()
    bot.say("one")
    bot.next()
    source = current(anyy)
    fork = Conversation(anyy, source.rpc("fork")["session"]["session_id"])
    fork.wait(fork.submit("in the fork"))
    source.submit("in the source")
    assert bot.next()["text"] == "echo: in the source"


@pytest.mark.parametrize("how", ["new", "delete"])
def test_a_new_session_starts_on_request_or_after_a_delete(bot, anyy, model, how):
    model.echo()
    bot.say("one")
    reply = bot.next()
    if how == "new":
        bot.say("/new")
        bot.next()
    else:
        current(anyy).rpc("delete")
    bot.say("two", **{"reply_to_message": reply} if how == "delete" else {})
    assert (bot.next()["text"], model.calls[-1].said) == ("echo: two", ["two"])


def test_a_reminder_made_in_the_chat_comes_back_to_it_and_takes_replies(bot, anyy, model):
    bot.say("remind me")
    model.next().use("schedule", prompt="Ask about lunch", at="2999-01-01")
    bot.press(bot.next(), "Allow once")
    model.next().reply("Will do.")
    assert {bot.next()["text"], bot.next()["text"]} == {"Allowed once.", "Will do."}

    (schedule,) = anyy.rpc("schedule.list")["schedules"]
    anyy.rpc("schedule.run", schedule_id=schedule["schedule_id"])
    model.next().use("ask_user", question="Soup?")
    question = bot.next()
    assert question["text"].startswith("[Ask about lunch]\n\nSoup?")
    eventually(lambda: not anyy.rpc("channel.status")["chats"][0]["unsent"])
    bot.say("yes", reply_to_message=question)
    assert model.next().results == ["yes"]


def test_only_schedules_with_the_right_and_with_news_reach_the_chat(bot, anyy, model):
    def run(schedule_id, text):
        started = anyy.rpc("schedule.run", schedule_id=schedule_id)
        model.next().reply(text)
        anyy.rpc("session.wait", submission_id=started["submission_id"])

    wish = {"prompt": "Watch", "every_s": 9_999}
    run(anyy.rpc("schedule.create", **wish)["schedule_id"], "private")
    resident = anyy.rpc("schedule.create", **wish, resident=True, chat="telegram")["schedule_id"]
    run(resident, NOTHING_TO_REPORT)
    run(resident, "It moved.")
    assert bot.next()["text"] == "[Watch]\n\nIt moved."

    bot.pair(anyy, STRANGER)
    anyy.rpc("channel.unpair", chat="telegram:7")
    run(resident, "It moved again.")
    bot.say("hello?")
    bot.say("/help", STRANGER)
    assert bot.next()["chat_id"] == STRANGER
    assert len(background_sessions(anyy)) == 2
    with pytest.raises(NotFound):
        anyy.rpc("schedule.create", **wish, chat="telegram:7")


def test_a_question_answered_elsewhere_meanwhile_is_not_sent(bot, anyy, model):
    def refuse(_text):
        raise Refusal(502, "Bad Gateway")

    bot.before_send = refuse
    bot.say("go")
    model.next().use("launch")
    answer(current(anyy), approve=True)
    model.next().reply("done")
    current(anyy).until("idle")
    eventually(lambda: anyy.rpc("channel.status")["chats"][0]["unsent"] == 1)
    bot.before_send = None
    assert bot.next()["text"] == "done"


def test_files_are_attached_and_what_cannot_be_read_is_named(bot, model):
    bot.files["f1"] = b"buy oats"
    bot.say(caption="sum up", document={"file_id": "f1", "file_name": "notes.txt"})
    call = model.next()
    assert "buy oats" in str(call.messages[-1]) and "sum up" in str(call.messages[-1])
    bot.say(document={"file_id": "huge"})
    assert "too big" in bot.next()["text"]
    bot.say(sticker={"file_id": "s"})
    assert "not that" in bot.next()["text"]


def test_a_file_that_a_full_queue_refuses_is_not_kept(bot, anyy, model, monkeypatch):
    bot.say("go")
    model.next()
    monkeypatch.setattr(limits, "QUEUED_INPUTS", 0)
    bot.files["f1"] = b"buy oats"
    bot.say(document={"file_id": "f1", "file_name": "notes.txt"})
    assert "already waiting" in bot.next()["text"]
    assert [path for path in anyy.paths.objects.rglob("*") if path.is_file()] == []


def test_a_message_that_goes_out_does_not_hide_that_none_come_in(bot, anyy, model, monkeypatch):
    bot.say("go")
    call = model.next()

    async def refuse(_channel):
        monkeypatch.setattr(telegram.Telegram, "receive", lambda _channel: asyncio.Future())
        raise channel.Misconfigured("Another program uses the bot.")

    monkeypatch.setattr(telegram.Telegram, "receive", refuse)
    eventually(lambda: bot.end_poll() or anyy.rpc("channel.status")["problem"])
    call.reply("a" * 5_000)
    assert bot.next() and bot.next()
    assert anyy.rpc("gateway.status")["problems"] == ["Another program uses the bot."]


def test_a_refused_token_is_reported_without_the_token_and_can_be_corrected(bot, anyy, caplog):
    anyy.paths.keys.write_text("TELEGRAM_BOT_TOKEN=4242:wrong-and-secret\n")
    eventually(lambda: bot.end_poll() or anyy.rpc("gateway.status")["problems"])
    problem = anyy.rpc("channel.status")["problem"]
    assert "refused the token" in problem and "wrong-and-secret" not in problem + caplog.text

    anyy.paths.keys.write_text(f"TELEGRAM_BOT_TOKEN={TOKEN}\n")
    assert_nothing_more(bot)
    eventually(lambda: not anyy.rpc("gateway.status")["problems"])


@pytest.mark.parametrize(
    ("keys", "scheme", "words"),
    [
        ("", "http", "not set"),
        ("TELEGRAM_BOT_TOKEN=a/b c", "http", "not a bot token"),
        (f"TELEGRAM_BOT_TOKEN={TOKEN}", "htp", "Cannot reach"),
    ],
)
def test_pairing_names_what_is_wrong_but_never_the_token(api, anyy, keys, scheme, words):
    anyy.paths.keys.write_text(keys)
    anyy.configure(f'[telegram]\nbase_url = "{api.url.replace("http", scheme)}"')
    with pytest.raises(Failed, match=words) as refusal:
        anyy.rpc("channel.pair")
    assert TOKEN not in str(refusal.value)
