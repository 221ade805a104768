import io

import pypdf
import pytest

from anyy.conversation.errors import Invalid, TooLarge
from tests.sessions.test_attachments import picture, upload
from tests.support.caps import MB, UNDER_CAPS, filled

pytestmark = UNDER_CAPS


@pytest.mark.parametrize(
    "piece", ["some words ", "東京🙂", '"\n'], ids=["words", "wide", "escaped"]
)
def test_an_input_and_a_reply(anyy, session, model, piece):
    text = filled(piece, 4_000_000)
    assert session.exchange(text, text).said == [text]
    assert session.follow().entries[-1]["text"] == text
    assert anyy.rpc("session.search", query=piece)["hits"]
    with pytest.raises(TooLarge, match="4,000,000"):
        session.submit(f"{text}x")

    submission = session.submit("more")
    model.next().reply(f"{text}x")
    assert "4,000,000" in session.wait(submission)["error"]


def test_attachments(anyy, session, model):
    largest = picture("PNG").ljust(20 * MB, b"\0")
    with pytest.raises(TooLarge, match="20 MB"):
        session.submit("", attachments=[upload("a.png", largest + b"\0")])
    with pytest.raises(TooLarge, match="20 attachments"):
        session.submit("", attachments=[upload("a.txt", b"a")] * 21)

    notes = [upload(f"{number}.txt", b"%d" % number) for number in range(19)]
    submission = session.submit("", attachments=[upload("a.png", largest), *notes])
    model.next().reply("seen")
    assert session.wait(submission)["outcome"] == "completed"
    stored = session.entries()[0]["attachments"]
    assert anyy.rpc("object.get", hash=stored[0]["hash"])["data"] == upload("", largest)["data"]


def test_pages_of_a_pdf(busy):
    def pdf(pages):
        writer = pypdf.PdfWriter()
        for _ in range(pages):
            writer.add_blank_page(10, 10)
        writer.write(file := io.BytesIO())
        return [upload("a.pdf", file.getvalue())]

    busy.submit("", attachments=pdf(2_000))
    with pytest.raises(TooLarge, match="2,000 pages"):
        busy.submit("", attachments=pdf(2_001))


@pytest.mark.parametrize("piece", ["x", "🙂"], ids=["narrow", "wide"])
def test_waiting_inputs(busy, piece):
    for _ in range(250):
        busy.submit(piece * 23_999)
    with pytest.raises(TooLarge, match="6,000,000"):
        busy.submit(piece * 251)
    for size in (245, 1, 1, 1, 1, 1):
        busy.submit(piece * size)
    with pytest.raises(TooLarge, match="256"):
        busy.submit("x")
    waiting = busy.follow().session["queue"]["follow_up"]
    assert sum(len(each["text"]) for each in waiting) == 6_000_000


def test_model_calls_and_repeats(session, model):
    model.script = lambda call: call.use("read", path=f"missing {len(model.calls)}")
    assert "200 model calls" in session.wait(session.submit("vary"))["error"]
    assert len(model.calls) == 200
    model.script = lambda call: call.use("read", path="missing")
    assert "limits.repeated_calls" in session.wait(session.submit("repeat"))["error"]
    assert len(model.calls) == 200 + 5 + 1


def test_memory_and_settings_files(anyy, agent):
    assert "8,000" in agent.fail("memory", action="add", text="x" * 8_000)
    agent.use("memory", action="add", text="x" * 7_997)

    (anyy.paths.memory / "USER.md").write_text("u" * MB)
    anyy.model.script = None
    assert "u" * MB in anyy.session().exchange("hi").system
    (anyy.paths.memory / "USER.md").write_text("u" * (MB + 1))
    with pytest.raises((Invalid, TooLarge), match="1 MB"):
        agent.session.rpc("reload")

    (anyy.paths.memory / "USER.md").unlink()
    settings = anyy.paths.config.read_text() + "#"
    anyy.paths.config.write_text(settings.ljust(MB))
    agent.session.rpc("reload")
    anyy.paths.config.write_text(settings.ljust(MB + 1))
    with pytest.raises((Invalid, TooLarge), match="1 MB"):
        agent.session.rpc("reload")


def test_the_window_of_an_unknown_model(anyy):
    anyy.configure()
    session = anyy.session(tools=[])
    session.exchange("word" * 32_000)
    assert session.get()["context_window"] == 32_768
    with pytest.raises(TooLarge, match="32,768"):
        session.submit("word" * 32_769)
