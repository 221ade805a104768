"""The terminal UI at each limit that it states or meets, under a cap on memory and CPU time."""

import psutil
import pytest

from tests.limits.support import WIDE
from tests.support.caps import MB, UNDER_CAPS, cap, filled
from tests.terminal.emulator import ALT_UP, BACKSPACE, CTRL_END, ENTER, PAGE_UP, TAB, UP, ctrl

pytestmark = UNDER_CAPS

WORDS = "some plain words, 日本語 too\n"


@pytest.fixture
def anyy(profile):
    profile.configure("", WIDE)
    return profile.start_process()


@pytest.fixture
def terminal(terminal):
    cap(terminal.process.pid)
    yield terminal
    assert terminal.process.poll() is None


def memory_of(terminal):
    return psutil.Process(terminal.process.pid).memory_info().rss


def test_a_paste_is_shown_up_to_its_limit_and_sent_whole_past_it(terminal, model):
    shown, folded = filled(WORDS, 4_997) + "END", filled(WORDS, 5_001)
    terminal.paste(shown).shows("END").hides("[text #").type(ENTER)
    model.next().reply("One.")
    terminal.shows("One.", "Ask anything").paste(folded).holds("[text #1: 5,001 characters]")
    terminal.type(ENTER)
    assert model.next().said == [shown, folded]


def test_the_longest_input_is_sent_and_a_longer_one_stays_in_the_editor(terminal, model):
    longest = filled(WORDS, 4_000_000)
    terminal.paste(longest).type("!", ENTER).shows("✗", "4,000,001 characters]")
    terminal.type(BACKSPACE).paste(longest).type(ENTER)
    assert model.next().said == [longest]
    terminal.shows("4,000,000 characters · Ctrl+O").type(UP).shows("4,000,000 characters]")


@pytest.mark.parametrize("nearer", [4_998, 4_999, 50_000])
def test_completion_searches_the_nearest_files_and_any_folder_that_is_typed(terminal, anyy, nearer):
    for number in range(nearer):
        (anyy.paths.workspace / f"{number}.txt").touch()
    (folder := anyy.paths.workspace / "deep").mkdir()
    (folder / "needle.md").touch()
    terminal.type("@needle").holds("@needle")
    assert ("deep/needle.md" in terminal.text) == (nearer == 4_998)
    terminal.type(ctrl("u"), "@deep/ne", TAB).holds("@deep/needle.md")


def test_a_full_queue_refuses_one_more_and_returns_whole(terminal, session, model):
    session.submit("work")
    model.next()
    for number in range(256):
        session.submit(f"input {number}")
    terminal.shows("250 more").send("one too many").shows("✗").holds("one too many")
    terminal.type(ALT_UP).hides("250 more").shows("input 255").type(ENTER).shows("steering")
    assert session.waiting() == ["\n\n".join([*map("input {}".format, range(256)), "one too many"])]


@pytest.mark.parametrize(
    ("opening", "repeated"),
    [
        ("", WORDS),
        ("", "x"),
        ("```py\n", "x = 1\n"),
        ("|a|b|\n|-|-|\n", "| 1 | 2 |\n"),
        ("", "> [*"),
    ],
    ids=["prose", "one word", "code", "table", "nesting"],
)
def test_a_reply_of_a_million_characters(terminal, model, opening, repeated):
    terminal.send("go")
    call = model.next().say(opening)
    for _ in range(100):
        call.say(repeated * (10_000 // len(repeated)))
    call.reply("\n\nFinished")
    terminal.shows("Finished", "Ask anything").type(PAGE_UP * 50).shows("↓ more")
    terminal.resize(60, 20).type(CTRL_END).shows("Finished")
    assert memory_of(terminal) < 200 * MB


def test_unfolded_thinking_streams_in_flat_memory(terminal, model):
    terminal.type(ctrl("t")).send("go")
    call = model.next().delta(reasoning_content="A first thought.\n\n" * 6_000)
    for number in range(100):
        call.delta(reasoning_content=f"step {number} ")
        terminal.shows(f"{number}\n")
    assert memory_of(terminal) < 150 * MB


def test_the_longest_diff_can_be_read_at_any_width_and_approved(terminal, model, anyy):
    content = filled(f"{'a line of code ' * 3}\n", 1_900_000) + "\nthe last line\n"
    terminal.send("go")
    model.next().use("write", path="big.txt", content=content)
    terminal.shows("+the last line", "Allow once")
    for columns in range(81, 93):
        terminal.resize(columns, 24).shows("─" * columns)
    assert memory_of(terminal) < 300 * MB
    terminal.send("y")
    model.next().reply("Written.")
    terminal.shows("Written.")
    assert (anyy.paths.workspace / "big.txt").read_text() == content
