"""Markdown and the transcript, without a terminal."""

import json
import random
import re

import pytest
import urwid

from anyy.conversation.arguments import describe
from anyy.ui.lines import cells, text_of, wrap
from anyy.ui.markdown import pieces
from anyy.ui.markdown.diffs import diff_lines
from anyy.ui.markdown.layout import lay_out
from anyy.ui.terminal import parts
from anyy.ui.terminal.picker import Choice, menu_lines
from anyy.ui.terminal.screen import canvas_of
from anyy.ui.terminal.tool_calls import ToolCall
from anyy.ui.terminal.transcript import Transcript
from anyy.ui.terminal.view import View

FRAGMENTS = [
    *("\x1b[2J", "\x1b]0;title\x07", "\x1b]52;c;aGk=\x1b\\", "\x9b31m", "\x00", "\r", "\x08", "\t"),
    *("&#27;[1m", "&#x9b;", "&#x202e;", "&#13;", "\u202e", "\u2028", "\x85", "\x0c", "\u200d"),
    *("日本語。", "한국어 ", "👨‍👩‍👧", "🇯🇵", "❤️", "e\u0301", "\u0301" * 9, "ｱ", "x" * 90, " " * 40),
    *("\n", "\n\n", "\n# ", "\n> ", "\n- ", "\n  - ", "\n1. ", "\n- [ ] ", "\n    ", "\n---\n"),
    *("\n```python\n", "\n```\n", "\n~~~diff\n", "`", "**", "*", "~~", "> " * 70, "- " * 40),
    *("\n| a | b |\n|:-:|--:|\n", "| 1 | 2 |\n", "|", "[x](http://a/\x1b)", "![a](b)", "<b>", "\\"),
    *("\n--- a\n+++ b\n@@ -1 +1 @@\n", "\n+", "word ", "two words ", "[", "](", "<a@b.c>"),
]
CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def noise(chance, most=30):
    return "".join(chance.choices(FRAGMENTS, k=chance.randrange(most)))


def rendered(text, width=40):
    return [text_of(row).rstrip() for row in parts.markdown_rows(text, width)]


def view_of(entries, **session):
    session = {
        "cwd": "/",
        "status": "idle",
        "question": None,
        "error": None,
        "running_calls": [],
        "can_continue": False,
        **session,
    }
    return View(session, entries)


@pytest.mark.parametrize("seed", range(8))
def test_no_text_escapes_or_breaks_the_layout(seed):
    urwid.set_encoding("utf-8")
    chance = random.Random(seed)
    for width in (1, 2, 5, 6, 7, *chance.sample(range(8, 200), 7)):
        calls = [
            {"call_id": "a", "name": noise(chance, 3), "arguments": noise(chance)},
            {"call_id": "b", "name": "b", "arguments": json.dumps({"path": noise(chance), "n": 1})},
            {"call_id": "c", "name": "c", "arguments": json.dumps({noise(chance, 3): "x"})},
        ]
        entries = [
            {"kind": "user", "text": noise(chance), "attachments": [{"name": noise(chance)}]},
            {"kind": "summary", "text": noise(chance)},
            {"kind": "assistant", "text": noise(chance), "thinking": noise(chance), "calls": calls},
            {"kind": "tool_result", "call_id": "a", "text": noise(chance)},
            {"kind": "tool_result", "call_id": "b", "text": "", "diff": noise(chance)},
        ]
        form = chance.choice(["text", "command", "diff"])
        question = {name: noise(chance) for name in ("text", "title", "detail")}
        question |= {"format": form, "kind": chance.choice(["approval", "clarification"])}
        view = view_of(entries, question=question, status="running", running_calls=["c"])
        view.partial, view.thinking, view.output = (
            noise(chance),
            noise(chance),
            {"c": noise(chance)},
        )
        transcript = Transcript(view, load_older=None)
        for _ in range(2):
            rows = transcript.lines(width, 10_000)
            assert not any(CONTROLS.search(text_of(row)) for row in rows)
            for row in canvas_of(rows, width, "dark").content():
                assert sum(cells(text.decode()) for _, _, text in row) == width
            transcript.fold_output()
            transcript.fold_thinking()


@pytest.mark.parametrize("seed", range(4))
def test_a_stream_is_cut_like_the_whole_text_and_loses_nothing(seed):
    chance = random.Random(seed)
    text = noise(chance, 1_500) + "\n```\n" + "y" * 7_000 + " z" * 4_000
    streamed, length = [], 0
    while length < len(text):
        length += chance.randrange(1, 200)
        streamed = pieces.split(text[:length], streamed)
    assert streamed == pieces.split(text)
    assert "".join(piece.text for piece in streamed) == text
    assert max(len(piece.text) for piece in streamed) <= 2 * pieces.HARD_LIMIT + 2


def test_wrapping_keeps_every_character_within_the_width():
    text = "日本語の文、句読点。 한국어 낱말 👨‍👩‍👧 e\u0301 a-very-long-unbroken-word " * 3
    for width in range(2, 40):
        rows = [text_of(row) for row in wrap([("", text[:12]), ("code", text[12:])], width)]
        assert "".join(rows) == text
        assert max(cells(row.rstrip()) for row in rows) <= width


def test_markdown():
    source = """\
# Title
Some **bold**, `code` and [a link](https://a.example).

1. one
   - [x] inner
2. two

> quoted

```python
x = 1
```

| Name | Count |
|---|--:|
| 日本 | 3 |
"""
    assert rendered(source) == [
        *("Title", "", "Some bold, code and a link", "(https://a.example).", ""),
        *("1. one", "   ◦ ☑ inner", "2. two", "", "▎ quoted", "", "│ python", "│ x = 1", ""),
        "╭──────┬───────╮",
        "│ Name │ Count │",
        "├──────┼───────┤",
        "│ 日本 │     3 │",
        "╰──────┴───────╯",
    ]
    assert rendered("| Name | Count |\n|-|-|\n| a | 3 |", 12) == ["Name: a", "Count: 3"]
    assert ("keyword", "def") in parts.markdown_rows("```py\ndef f(): ...", 40)[1]


def test_markdown_drops_nothing_that_was_meant_as_text():
    assert rendered("2*3*4 in __init__.py, *so* **x**y") == ["2*3*4 in __init__.py, so xy"]
    assert rendered("> | Is | Then |\n> |-|-|\n> | P(a|b) | rare |")[3] == "▎ │ P(a │ b) | rare │"
    table = rendered("| Op | Does |\n|-|-|\n| `a | b` | or<br>else |\n| `\\|` | ` |")
    assert [row.split() for row in table[3:7:3] + table[4:5]] == [
        ["│", "a", "|", "b", "│", "or", "│"],
        ["│", "|", "│", "`", "│"],
        ["│", "│", "else", "│"],
    ]


def test_bold_may_end_in_punctuation_where_no_space_follows():
    [row] = parts.markdown_rows("**注意。**これは**「大事」**です `**語**`", 40)
    assert [span for span in row if span[1]] == [
        *(
            ("strong", "注意。"),
            ("", "これは"),
            ("strong", "「大事」"),
            ("", "です "),
            ("code", "**語**"),
        )
    ]


def test_a_folded_message_shows_both_its_ends():
    message = parts.Message("Look:\n" + "a line\n" * 500 + "Why?", ())
    rows = [text_of(row).strip() for row in message.draw(40, is_open=False)]
    assert (rows[1], rows[6][0], rows[-1], len(rows)) == ("› Look:", "…", "Why?", 12)


def test_long_blocks_show_no_seams():
    code = [f"value_{number} = {number}" if number % 7 else "" for number in range(1, 900)]
    shown = rendered("```python\n" + "\n".join(code) + "\n```\n\nAfter.")
    assert shown == ["│ python", *(f"│ {line}".rstrip() for line in code), "", "After."]
    items = [f"{number}. item" for number in range(1, 900)]
    assert rendered("\n".join(items)) == items


@pytest.mark.parametrize("width", [20, 40, 80])
@pytest.mark.parametrize("lead", [0, 1_500, 2_980, 2_995])
def test_a_long_table_is_drawn_as_if_it_were_laid_out_whole(width, lead):
    rows = "".join(f"| {n} | {'wide ' * (n // 100)}日本 | a |\n" for n in range(300))
    table = f"| No | Note | Last |\n|------:|---|---|\n{rows}"
    source = f"- {'x' * lead}\n\n{table}\nBetween.\n\n{table}\nAfter."
    whole = [text_of(row).rstrip() for row in lay_out(pieces.Piece(0, source), width)]
    assert rendered(source, width) == whole

    streamed = []
    for length in range(0, len(source) + 97, 97):
        streamed = pieces.split(source[:length], streamed)
    assert streamed == pieces.split(source)


def test_only_what_is_on_screen_is_laid_out():
    reply = "".join(f"Paragraph {number}.\n\n" for number in range(5_000))
    view = view_of([{"kind": "assistant", "text": f"{number} {reply}"} for number in range(200)])
    parts.rows_of.cache_clear()
    assert text_of(Transcript(view, load_older=None).lines(80, 20)[-1]) == "  Paragraph 4999."
    assert parts.rows_of.cache_info().misses <= 2


def test_calls_made_by_codemode_are_shown_under_it():
    def call(call_id, name, **arguments):
        return {"calls": [{"call_id": call_id, "name": name, "arguments": json.dumps(arguments)}]}

    entries = [
        {"kind": "assistant", "text": "", **call("c", "codemode", code="read()")},
        {"kind": "inner_call", "text": "", **call("c.1", "read", path="a")},
        {"kind": "inner_call", "text": "missing", "call_id": "c.1", "is_error": True},
        {"kind": "inner_call", "text": "", **call("c.2", "read", path="b")},
    ]
    view = view_of(entries, status="running", running_calls=["c"])
    rows = [text_of(row) for row in Transcript(view, load_older=None).lines(40, 4)]
    assert rows == ["● codemode read()", "  ✗ read a", "    │ missing", "  ● read b"]


def test_a_tools_colours_are_dropped_and_its_other_escapes_are_shown():
    call = ToolCall("shell", "{}", "done", "\x1b[01;31m\x1b[Kfound\x1b[m\x1b[K\n\x1b[2J")
    for is_open in (False, True):
        assert [text_of(row) for row in call.draw(40, is_open)][2:] == ["  │ found", "  │ ␛[2J"]


def test_a_folded_command_shows_its_end_a_search_its_start_and_a_file_nothing():
    def shown(name):
        call = ToolCall(name, "{}", "done", "\n\n".join("abcdefghi"))
        return "".join(text_of(row)[4] for row in call.draw(40, is_open=False)[2:])

    assert [shown(name) for name in ("shell", "grep", "read")] == ["…fghi", "abcd…", "…"]


def test_a_call_is_titled_by_its_action_and_subject():
    assert describe('{"action": "add", "due": 1, "text": "Tea"}') == ("add Tea", {"due": "1"})
    assert describe('{"action": "done", "task_id": 1}') == ("done  task_id: 1", {})
    assert describe("[broken") == ("[broken", {})


def test_a_diff_is_numbered_and_every_wrapped_row_keeps_its_sign():
    diff = "--- a\n+++ b\n@@ -8,2 +8,3 @@\n x\n-y\n+one -two\n+z\n@@ -40 +41 @@\n @@ -1 +1 @@\n"
    shown = [text_of(row).rstrip() for row in diff_lines(diff, 11)]
    assert shown == [
        *(" 8  x", " 9 -y", " 9 +one", "   +-two", "10 +z", " ⋮", "41  @@ -1", "    +1 @@")
    ]


def test_a_rewritten_line_marks_what_changed():
    def marked(diff):
        return [text for row in diff_lines(diff, 60) for style, text in row if "changed" in style]

    assert marked("-total = old(value)\n+total = newer(value)\n") == ["old", "newer"]
    assert marked("-one thing\n+another matter\n") == marked("-a = 1\n+a = 2\n+a = 3\n") == []


def test_a_diff_of_one_long_line_is_folded():
    call = ToolCall("write", "{}", "done", diff=f"--- a\n+++ b\n@@ -0,0 +1 @@\n+{'x' * 9_000}\n")
    *rows, note = call.draw(60, is_open=False)
    assert len(rows) == 22 and "+1 -0 in all" in text_of(note)


def test_live_thinking_keeps_its_height():
    for text in ("one\n\ntwo\n\nthree", "one\n\ntwo\n\nthree\n\n", "word " * 50 + "\n\nnext"):
        assert len(parts.Thinking(text, is_under_way=True).draw(40, is_open=False)) == 5


def test_a_click_on_streaming_text_goes_on_following():
    view = view_of([], status="running")
    view.partial = "line\n\n" * 20
    transcript = Transcript(view, load_older=None)
    transcript.lines(40, 5)
    transcript.press(3, 2)
    view.partial += "latest"
    transcript.release()
    assert text_of(transcript.lines(40, 5)[-1]) == "  latest"


def test_a_narrow_menu_keeps_the_labels_that_have_no_detail():
    choices = [Choice("s", "Allow in this session"), Choice("n", "Deny", "a reason may follow")]
    assert text_of(menu_lines(choices, None, 30, 2)[0]) == "  Allow in this session"
