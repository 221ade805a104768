"""Compaction that a run does by itself."""

import json
import random
from pathlib import Path

import pytest

from anyy.conversation.context import Context
from anyy.conversation.entries import Entry, ToolCall
from anyy.conversation.errors import TooLarge
from anyy.conversation.summaries import plan_compaction
from anyy.conversation.tokens import cut_middle, estimate
from anyy.store import changes, database, tree
from anyy.tools.tool import tool
from tests.history.support import talk

OVERFLOW = {"error": {"code": "context_length_exceeded", "message": "Too long"}}


def words(tokens, unit="word"):
    return unit * (tokens * 100 // estimate(unit * 100))


def size_of(call):
    """As a tokenizer might count: four ASCII characters or one other to a token."""
    text = json.dumps([call.messages, call.body.get("tools")], ensure_ascii=False)
    return sum(0.25 if character.isascii() else 1 for character in text)


def limited(window, *, names_it=False, answer=lambda call: call.reply("ok", usage=(0, 0))):
    """A model that refuses what does not fit, and writes notes as long as it is asked to."""

    def script(call):
        if size_of(call) > window:
            call.overflowed = True
            named = {"error": {"message": f"This model's maximum context length is {window}"}}
            call.fail(400, named if names_it else OVERFLOW)
        elif call.is_summary:
            call.reply("notes " * int(call.said[0].rpartition("at most ")[2].split()[0]))
        else:
            answer(call)

    return script


def overflows(model):
    return sum(hasattr(call, "overflowed") for call in model.calls)


def summaries(model):
    return [call for call in model.calls if call.is_summary]


def completes(session, text):
    result = session.wait(session.submit(text))
    assert result["outcome"] == "completed", result["error"]
    return session.harness.model.calls[-1]


@pytest.mark.parametrize("unit", ["word", "東京で会う", "서울에서 "])
@pytest.mark.parametrize("tools", [[], None], ids=["no tools", "all tools"])
def test_a_long_conversation_stays_inside_a_small_window(small, model, unit, tools):
    small.rpc("tools.configure", tools=tools)
    model.script = limited(4096)
    for number in range(36):
        text = f"{number} {words(200, unit)}"
        assert completes(small, text).said[-1] == text
    assert overflows(model) == 0 and 1 <= len(summaries(model)) <= 18
    assert [kind for kind, _ in small.transcript()].count("user") == 36


@pytest.mark.parametrize(("reported", "compacts"), [(24_000, False), (26_000, True)])
def test_reported_usage_counts_against_an_unknown_window(session, model, reported, compacts):
    session.exchange("one")
    session.exchange("two", usage=(reported, 5))
    model.script = limited(32_768)
    completes(session, "three")
    completes(session, "four")
    assert len(summaries(model)) == compacts
    assert session.get()["context_window"] == 32_768


def test_a_long_run_keeps_its_inputs_and_reads_each_result(small, model):
    @tool(asks_first=False)
    async def page(number: int) -> str:
        """A long result."""
        return f"page {number} {words(600)}"

    def read_on(call):
        number = len(asked)
        asked.append(call)
        call.use_all(("page", {"number": number}), ("page", {"number": -number}))
        if number == 3:
            small.harness.connect().call(
                "session.submit", session_id=small.id, text="steering", queue="steering"
            )

    anyy, asked, task = small.harness, [], words(300, "task")
    anyy.gateway.services.toolbox.add(page)
    small.rpc("tools.configure", tools=["page"])
    model.script = limited(
        4096, answer=lambda call: read_on(call) if len(asked) < 9 else call.reply("ok")
    )
    last = completes(small, task)

    assert overflows(model) == 0 and summaries(model)
    for number, call in enumerate(asked[1:]):
        assert task in call.said and any(f"page {number} " in result for result in call.results)
    assert last.said[1:] == [task, "steering"]


@pytest.mark.parametrize("seed", range(30))
def test_what_is_kept_is_whole_and_reads_back_the_same(seed):
    rng, context, db = random.Random(seed), Context(), database.open_writer(Path(":memory:"))
    branch, inputs = [], set()

    def append(kind, **fields):
        nonlocal context
        number, text = len(branch) + 1, words(rng.choice([1, 20, 400]))
        entry = Entry(kind, text, id=number, parent_id=number - 1 or None, line=1, **fields)
        branch.append(entry)
        changes.save_entry(db, "s", entry)
        context = context.compacted(entry) if entry.compaction else context
        if not entry.compaction:
            context.add(entry)
        return number

    for step in range(40):
        if rng.random() < 0.3:
            inputs = set()
        if not inputs or rng.random() < 0.4:
            inputs.add(append("user"))
        calls = tuple(ToolCall(f"{step}.{n}", "t", "{}") for n in range(rng.randrange(3)))
        append("assistant", calls=calls)
        for call in calls:
            append("tool_result", call_id=call.id, tool="t")
        window = rng.choice([1024, 4096, 100_000])
        if plan := plan_compaction(
            context.entries, window=window, prompt_tokens=300, inputs=inputs
        ):
            append("summary", compaction=plan.compaction)
        kept = context.entries
        assert inputs <= {entry.id for entry in kept}
        assert {entry.call_id for entry in kept if entry.call_id} == context.call_ids
        assert tree.context(db, len(branch)).entries == kept
    db.close()


def test_a_move_to_a_smaller_model_summarises_in_pieces(anyy, session, model):
    tiny = f'[providers.tiny]\nbase_url = "{model.url}"\ncontext_window = 4096'
    anyy.configure(tiny)
    facts = [f"fact{number} {words(1_500, '東京 ')}" for number in range(10)]
    session.exchange(" ".join(facts[:9]))
    session.exchange(facts[9])
    session.rpc("model.set", model="tiny/m")
    model.script = limited(4096)
    completes(session, "go on")

    pieces = [call.said[0] for call in summaries(model)]
    assert len(pieces) > 5 and overflows(model) == 0
    assert all(f"fact{number}" in "".join(pieces) for number in range(10))
    assert all("<notes_so_far>" in piece for piece in pieces[1:])
    assert [kind for kind, _ in session.transcript()].count("summary") == 1


def test_notes_too_long_for_a_smaller_model_are_summarised_again(anyy, session, model):
    talk(session, "one", "two")
    compacted = session.begin("compact")
    model.next().reply(words(5_000))
    compacted()
    anyy.configure(provider="context_window = 4096")
    model.script = limited(4096)
    assert completes(session, "three").said[1:] == ["two", "three"]


@pytest.mark.parametrize("history", [12, 28], ids=["thought to fit", "thought crowded"])
@pytest.mark.parametrize("names_it", [True, False])
def test_a_window_smaller_than_it_was_thought_is_found_out(anyy, model, names_it, history):
    session = anyy.session(tools=[])
    anyy.configure(provider="context_window = 100_000")
    for _ in range(history):
        session.exchange(words(1_000))
    anyy.configure()
    model.script = limited(8_192, names_it=names_it)
    assert completes(session, "go on").said[-1] == "go on"
    assert overflows(model) == 1 if names_it else overflows(model) <= 5


def test_a_provider_that_always_overflows_cannot_make_it_loop(session, model):
    talk(session, "one", "two")
    model.script = lambda call: call.reply("notes") if call.is_summary else call.fail(400, OVERFLOW)
    assert "Too long" in session.wait(session.submit("three"))["error"]
    assert [call.is_summary for call in model.calls[2:]] == [False, True, False]

    model.script = None
    session.exchange(words(9_000))
    model.script = lambda call: call.fail(400, OVERFLOW)
    assert "Compacting the history failed" in session.wait(session.submit("five"))["error"]
    assert len(model.calls) < 16


def test_an_input_larger_than_the_window_is_refused(small, model):
    talk(small, "one")
    with pytest.raises(TooLarge, match=r"5,000 tokens.*4,096"):
        small.submit(words(5_000))
    assert small.exchange("two").said == ["one", "two"]


def test_an_input_that_the_prompt_leaves_no_room_for_fails_only_its_turn(small, model):
    talk(small, "one")
    model.script = limited(4096)
    assert "takes 4,096" in small.wait(small.submit(words(4_090)))["error"]
    assert len(model.calls) == 1
    assert completes(small, "two").said[-1] == "two" and overflows(model) == 0


def test_a_huge_input_under_an_unknown_window_costs_later_turns_little(session, model):
    model.script = limited(32_768)
    assert "takes 32,768" in session.wait(session.submit(words(900_000)))["error"]
    assert completes(session, "sorry").said[-1] == "sorry"
    assert len(model.calls) <= 7 and overflows(model) == 0


@pytest.fixture
def crowded(small):
    """Its next request still fits, but is compacted first."""
    talk(small, "one")
    small.exchange("two", usage=(3_500, 5))
    return small


@pytest.mark.parametrize(
    "spoil", [lambda call: call.fail(400), lambda call: call.reply("The no", reason="length")]
)
def test_a_run_goes_on_when_compaction_fails_and_tries_again_once_it_must(crowded, model, spoil):
    submission = crowded.submit("three")
    spoil(model.next())
    for number, reported in enumerate([3_600, 4_090]):
        call = model.next()
        assert call.said == ["one", "two", "three"]
        call.use_all(("search_sessions", {"query": f"q{number}"}), usage=(reported, 5))
    call = model.next()
    assert call.is_summary
    call.reply("notes")
    model.next().reply("done")
    assert crowded.wait(submission)["answer"] == "done"


def test_a_run_that_cannot_fit_without_its_compaction_names_both_causes(crowded, model):
    submission = crowded.submit(words(700))
    model.next().fail(401)
    error = crowded.wait(submission)["error"]
    assert "takes 4,096" in error and "scripted 401" in error
    model.script = limited(4096)
    completes(crowded, "again")


def test_inputs_sent_during_a_compaction_keep_their_queues(crowded, model):
    crowded.submit("three")
    call = model.next()
    crowded.submit("follow up")
    crowded.steer("steer")
    assert crowded.get()["status"] == "summarizing"
    call.fail(503)
    model.next().reply("notes")
    call = model.next()
    assert call.said[-2:] == ["three", "steer"] and crowded.get()["status"] == "running"
    call.reply("ok")
    assert model.next().said[-1] == "follow up"


def test_a_stop_cancels_a_compaction(crowded, model):
    submission = crowded.submit("three")
    model.next().say("The no")
    crowded.rpc("abort")
    assert (crowded.wait(submission)["outcome"], crowded.transcript()[-1][1]) == (
        "aborted",
        "three",
    )
    model.script = limited(4096)
    assert crowded.wait(crowded.rpc("continue")["submission_id"])["outcome"] == "completed"
    assert model.calls[-1].said[-1] == "three"


def test_a_compaction_that_a_restart_cut_off_begins_again(crowded, model):
    submission = crowded.submit("three")
    model.next().say("The no")
    model.script = limited(4096)
    crowded.harness.restart()
    assert crowded.wait(submission)["outcome"] == "completed"
    assert [kind for kind, _ in crowded.transcript()[-3:]] == ["user", "summary", "assistant"]


@pytest.mark.parametrize("unit", ["word ", "東京", "🦓a"])
def test_a_cut_text_keeps_both_ends_within_its_budget(unit):
    cut = cut_middle(f"start {unit * 9_000} end", 200)
    assert cut.startswith("start") and cut.endswith("end") and 150 < estimate(cut) < 220
