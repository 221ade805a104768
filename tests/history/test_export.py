import json

from markdown_it import MarkdownIt


def headings(document):
    tokens = MarkdownIt().parse(document)
    return [
        "".join(part.content for part in tokens[index + 1].children).split(" · ")[0]
        for index, token in enumerate(tokens)
        if token.type == "heading_open"
    ]


def test_markdown_keeps_its_shape_whatever_the_entries_hold(anyy, session, model):
    session.rpc("rename", title="<b>Größe</b> *1*")
    submission = session.submit("hi \x1b[2J 東京")
    model.next().use("search_sessions", query="```\n# hi")
    model.next().reply("Code:\n```python\nx = 1", reason="length")
    session.wait(submission)
    session.rpc("label", entry_id=session.get()["head_id"], label="keep")
    session.exchange("next", "**done**")

    document = anyy.run("sessions", "export", session.id[:6]).stdout
    assert headings(document) == [
        "<b>Größe</b> *1*",
        *["User", "Assistant", "Result of search_sessions", "Assistant", "User", "Assistant"],
    ]
    assert "hi ␛[2J 東京" in document and "cut · keep" in document and "\n**done**\n" in document


def test_json_lines_are_exact_and_cover_every_page(anyy, session, tmp_path):
    anyy.configure(provider="context_window = 10_000_000")
    for letter in "abc":
        session.exchange(letter * 600_000 + "\x9b\r\n")
    file = tmp_path / "chat.JSONL"
    assert anyy.run("sessions", "export", session.id, "-o", file).returncode == 0

    first, *entries = map(json.loads, file.read_text().splitlines())
    assert first == session.get()
    assert [each["text"] for each in entries[::2]] == [x * 600_000 + "\x9b\r\n" for x in "abc"]
    refused = anyy.run("sessions", "export", session.id, "-o", file)
    assert refused.returncode == 1 and "File exists" in refused.stderr


def test_other_branches_are_exported_on_request(anyy, session):
    session.exchange("one", "1")
    session.exchange("left", "2")
    session.rpc("navigate", entry_id=session.entries()[2]["entry_id"])
    session.exchange("taken", "3")

    assert "left" not in anyy.run("sessions", "export", session.id).stdout
    whole = anyy.run("sessions", "export", session.id, "--all-branches").stdout
    assert whole.index("left") < whole.index("Another branch, after “1”") < whole.index("taken")
