import random
import re

import pytest

from tests.background.bot_api import styles_of

ANSWER = """\
## Plan 🙂

Run **`make`, *then* wait**, as ~~said~~ [here](https://example.org/a_b) or <https://example.org>.

1. First
   - inner
2. Second

> Mind the
> gap

```python
if a_b < 2 * c: pass
```

| Name | Size |
|---|--:|
| **a** \\| b | 1 |
| c | 22 |
"""
SHOWN = """\
Plan 🙂

Run make, then wait, as said here (https://example.org/a_b) or https://example.org.

1. First
    • inner
2. Second

▎ Mind the
▎ gap

if a_b < 2 * c: pass

Name  | Size
a | b | 1
c     | 22"""


def sent_for(bot, model, answer):
    bot.say("go")
    model.next().reply(answer)
    return bot.next()


def test_markdown_arrives_as_text_and_entities(bot, model):
    message = sent_for(bot, model, ANSWER)
    assert message["text"] == SHOWN and "parse_mode" not in message
    assert styles_of(message) == [
        ("bold", "Plan 🙂"),
        ("code", "make"),
        ("bold", ", "),
        ("bold", "then"),
        ("italic", "then"),
        ("bold", " wait"),
        ("strikethrough", "said"),
        ("pre", "if a_b < 2 * c: pass"),
        ("pre", SHOWN[SHOWN.index("Name") :]),
    ]
    assert message["entities"][-2]["language"] == "python"


@pytest.mark.parametrize(
    "answer",
    ["<b>snake_case_name</b> 2 * 3 [a](", "[1]: https://example.org", "```\n```", "> " * 40 + "x"],
    ids=["no markup", "a link definition", "nothing left", "too deep"],
)
def test_what_formatting_would_lose_stays_as_written(bot, model, answer):
    assert sent_for(bot, model, answer)["text"] == answer


def test_a_command_to_approve_is_never_read_as_markdown(bot, model):
    bot.say("go")
    model.next().say("```\nunclosed").use("shell", command="rm *a* `b` [c](d)")
    assert styles_of(bot.next()) == [("pre", "unclosed"), ("pre", "rm *a* `b` [c](d)")]


def test_a_style_goes_on_in_the_next_part(bot, model):
    first = sent_for(bot, model, "🙂\n```\n" + "a line 🙂\n" * 500 + "```")
    ((_, head),), ((style, tail),) = styles_of(first), styles_of(bot.next())
    assert (style, head + tail + "\n") == ("pre", "a line 🙂\n" * 500)


def test_a_message_whose_styles_are_refused_goes_without_them(bot, model):
    bot.refuses_entities = True
    assert sent_for(bot, model, "**bold**")["text"] == "bold"


def test_any_answer_is_taken_by_the_service_and_loses_no_word(bot, model):
    marks = ["*", "**", "`", "\n```\n", "~~", "[", "](u)", "![", "\n- ", "\n> ", "\n# ", "\n\n"]
    marks += ["|", "\n\n|-|\n|-|\n|", "\\", "&#0;", " ", " " * 5_000, "😀" * 2_049, "*é* " * 150]
    chance = random.Random(9)
    for _ in range(6):
        answer = "".join(f"{chance.choice(marks)}w{number}w" for number in range(60))
        messages = [sent_for(bot, model, answer)]
        bot.say("/new")
        while "new conversation" not in (message := bot.next())["text"]:
            messages.append(message)
        shown = "".join(message["text"] for message in messages)
        assert re.findall(r"w\d+w", shown) == re.findall(r"w\d+w", answer)
        assert all(text for message in messages for _, text in styles_of(message))
