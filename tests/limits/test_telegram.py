import time
from contextlib import closing

import pytest

from tests.background.bot_api import TOKEN, BotApi, keys_of
from tests.limits.support import WIDE
from tests.sessions.test_attachments import picture
from tests.support.caps import MB, UNDER_CAPS, filled

pytestmark = UNDER_CAPS


@pytest.fixture
def bot(anyy):
    """It notes any message that is too long, or comes within a second of the last."""
    with closing(BotApi(gap_s=1)) as api:
        anyy.configure(f'[telegram]\nbase_url = "{api.url}"', WIDE)
        anyy.paths.keys.write_text(f"TELEGRAM_BOT_TOKEN={TOKEN}\n")
        api.pair(anyy)
        yield api
    assert api.violations == []


def sent_for(bot, model, answer, parts):
    bot.say("go")
    model.next().reply(answer)
    return [bot.next() for _ in range(parts)]


@pytest.mark.parametrize(("piece", "fitting"), [("x", 4_096), ("🙂", 2_048)])
def test_a_message(bot, model, piece, fitting):
    messages = sent_for(bot, model, piece * fitting, 1)
    messages += sent_for(bot, model, piece * (fitting + 1), 2)
    assert [len(each["text"]) for each in messages] == [fitting, fitting, 1]


def test_styles(bot, model):
    for count in (100, 101):
        (message,) = sent_for(bot, model, "*a* " * count, 1)
        assert (message["text"].count("a"), len(message["entities"])) == (count, 100)


def test_parts_and_their_rate(bot, model):
    began = time.monotonic()
    messages = sent_for(bot, model, "x" * 25 * 4_096, 25)
    assert 24 < time.monotonic() - began < 30
    *messages, last = messages + sent_for(bot, model, "x" * (25 * 4_096 + 1), 26)
    assert {each["text"] for each in messages} == {"x" * 4_096}
    assert "anyy --resume" in last["text"]


def test_the_longest_reply_and_an_approval_behind_it(bot, model):
    bot.say("go")
    model.next().say(filled("- **a** [b](c) `d`\n", 3_999_000)).use("shell", command="true")
    messages = [bot.next() for _ in range(26)]
    assert messages[0]["text"].startswith("• a b (c) d\n")
    assert "anyy --resume" in messages[-1]["text"] and not any(map(keys_of, messages))


def test_a_file(bot, model):
    bot.files["largest"] = picture("PNG").ljust(20 * MB, b"\0")
    bot.files["past"] = bot.files["largest"] + b"\0"
    bot.say(document={"file_id": "past", "file_name": "a.png"})
    assert "20 MB" in bot.next()["text"]
    bot.say(document={"file_id": "largest", "file_name": "a.png"})
    model.next().reply("seen")
    assert bot.next()["text"] == "seen"
