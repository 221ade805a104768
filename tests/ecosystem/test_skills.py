import shutil

import pytest

from anyy.conversation.errors import NotFound
from anyy.profile import skills
from tests.ecosystem.support import use

PDF = "---\nname: pdf\ndescription: Fill PDF forms.\n---\n\nRun scripts/fill.py.\n"


def install(anyy, folder, text, file="SKILL.md"):
    path = anyy.paths.skills / folder / file
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def test_the_prompt_describes_a_skill_and_the_tool_reads_the_rest(anyy, session, model):
    install(anyy, "pdf", PDF)
    install(anyy, "pdf", "print('filled')", "scripts/fill.py")
    (anyy.paths.skills / "pdf" / "link").symlink_to(anyy.paths.config)

    session.submit("fill it in")
    first = model.next()
    files = ["", "scripts/fill.py", "../../config.toml", "link"]
    first.use_all(*(("skill", {"name": "pdf", "file": file}) for file in files))
    results = model.next().results

    assert "- pdf: Fill PDF forms." in first.system and "fill.py" not in first.system
    assert sum("Run scripts/fill.py." in result for result in results) == 1
    assert "print('filled')" in results
    assert sum("has no file" in result for result in results) == 2


def test_the_tool_is_offered_only_once_there_is_a_skill(anyy, session):
    assert "skill" not in session.exchange("none").tools
    install(anyy, "pdf", PDF)
    session.rpc("reload")
    assert "skill" in session.exchange("one").tools


def test_the_tool_asks_before_a_secret_file_and_never_opens_the_keys(anyy, session, model):
    install(anyy, "pdf", PDF)
    install(anyy, "pdf", "PDF_TOKEN=hunter2", ".env")
    anyy.paths.keys.write_text("PIN=1234")
    (anyy.paths.skills / "pdf" / "notes").hardlink_to(anyy.paths.keys)

    assert "No file tool opens it" in use(session, "skill", name="pdf", file="notes")
    submission = session.submit("fill it in")
    model.next().use("skill", name="pdf", file=".env")
    assert "may hold secrets" in session.wait(submission)["question"]["text"]


def test_a_command_expands_to_the_body_with_its_arguments(anyy):
    install(anyy, "fix", "---\ndescription: Fix a bug.\n---\nFix bug $ARGUMENTS.")

    text = anyy.rpc("skill.expand", name="Fix", arguments=" 12 ")["text"]
    assert text == '/fix 12\n\n<skill name="fix">\nFix bug 12.\n</skill>'
    (session := anyy.session()).exchange(text)
    assert session.get()["title"] == "/fix 12"
    with pytest.raises(NotFound, match="Did you mean `fix`"):
        anyy.rpc("skill.expand", name="fixx")


def test_changes_reach_a_session_without_changing_its_prefix(anyy, session, monkeypatch):
    first = session.exchange("one")
    install(anyy, "pdf", PDF)
    added = session.exchange("two")
    monkeypatch.setattr(skills, "RESCAN_AFTER_S", 0)
    install(anyy, "pdf", PDF.replace("Fill", "Sign"))
    edited = session.exchange("three")
    shutil.rmtree(anyy.paths.skills)
    removed = session.exchange("four")

    assert removed.system == first.system
    assert "Fill PDF forms." in added.messages[-1]["content"]
    assert "Sign PDF forms." in edited.messages[-1]["content"]
    assert "“Skills” is now empty" in removed.messages[-1]["content"]


def test_a_broken_skill_is_reported_until_it_is_mended(anyy, session):
    install(anyy, "pdf", PDF)
    install(anyy, "notes", "No front matter.")
    assert "- pdf:" in session.exchange("one").system
    assert "The skill notes is not loaded" in session.get()["notices"][0]
    listed = anyy.rpc("skill.list")
    assert listed["skills"] == [{"name": "pdf", "description": "Fill PDF forms."}]
    assert listed["problems"] == session.get()["notices"]

    install(anyy, "notes", "---\ndescription: Take notes.\n---\n")
    assert session.rpc("reload")["notices"] == []
    assert "- notes: Take notes." in session.exchange("two").system


def test_a_skill_can_be_kept_for_the_user_alone(anyy, session):
    install(anyy, "ship", "---\ndescription: Deploy.\ndisable-model-invocation: true\n---\nGo.")
    assert "Deploy." not in session.exchange("hi").system
    assert "Go." in anyy.rpc("skill.expand", name="ship")["text"]


@pytest.mark.parametrize(
    ("text", "file"),
    [
        ("\ufeff" + PDF.replace("\n", "\r\n"), "SKILL.md"),
        ("\n\n" + PDF.replace("---", "--- "), "skill.md"),
        (PDF.replace("name", "Name").replace("description", "Description"), "Skill.MD"),
        (PDF.replace("Fill PDF", ">\n  Fill\n  PDF"), "SKILL.md"),
        (PDF.replace("name: pdf", "name: PDF forms\nmetadata:\n  version: 1.0"), "SKILL.md"),
        (PDF.replace("name: pdf", "name: pdf\nargument-hint: [file] [page]"), "SKILL.md"),
    ],
)
def test_a_skill_reads_the_same_however_it_was_saved(profile, text, file):
    install(profile, "pdf", text, file)
    skill = skills.scan(profile.paths).get("pdf")
    assert skill[:3] == ("pdf", "Fill PDF forms.", "Run scripts/fill.py.")


def test_a_bare_colon_stays_in_the_description(profile):
    install(profile, "pdf", PDF.replace("Fill PDF forms.", 'Use when: "forms" come up'))
    assert skills.scan(profile.paths).get("pdf").description == 'Use when: "forms" come up'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "missing or empty"),
        ("---\nname: x\n---\n", "no `description:`"),
        ('---\ndescription: "open\n---\n', "not YAML"),
        ("---\ndescription: x\n", "between two `---` lines"),
        (PDF.encode("utf-16"), "not UTF-8"),
        (PDF, "same `name`"),
    ],
)
def test_a_broken_skill_names_its_cause(profile, text, cause):
    install(profile, "pdf", PDF)
    install(profile, "second", text)
    shelf = skills.scan(profile.paths)
    assert list(shelf.skills) == ["pdf"]
    assert [cause in problem for problem in shelf.problems] == [True]
