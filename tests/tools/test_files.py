import os
import random
import re
import subprocess

import pytest
from PIL import Image

from anyy.tools import diffs
from tests.sessions.test_attachments import picture, upload

PDF = b"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/Contents 4 0 R
  /Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 25>> stream
BT /F 9 Tf (Hello) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
startxref
1
%%EOF"""


def test_read_gives_a_range_and_says_how_to_go_on(agent, folder):
    (folder / "a.txt").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\nthree\r\n")
    assert agent.use("read", path="a.txt") == "one\ntwo\nthree\n"
    assert agent.use("read", path="a.txt", offset=2, limit=1) == (
        "two\n[There is more: read with offset=3.]"
    )
    assert agent.use("read", path="a.txt", offset=3, limit=1) == "three\n"
    assert "ends before" in agent.use("read", path="a.txt", offset=9)


def test_following_the_notices_reads_every_character_once(agent, folder):
    text = "".join(f"línea {n}\n" for n in range(4_000)) + "漢x" * 9_000 + "\nlast"
    (folder / "a.txt").write_text(text)
    notice = re.compile(r"\n\[The[^\n]*offset=(\d+)(?:, column=(\d+))?\.\]$")
    seen, position = "", {}
    while found := notice.search(page := agent.use("read", path="a.txt", **position)):
        seen += page[: found.start()] + ("" if found[2] else "\n")
        position = {"offset": int(found[1]), "column": int(found[2] or 0)}
        agent.session = agent.harness.session(cwd=str(folder))
    assert seen + page == text


def test_read_shows_the_model_an_image(agent, folder, model):
    Image.new("RGB", (2, 2)).save(folder / "dot.png")
    assert "image/png" in agent.use("read", path="dot.png")
    assert "data:image/png;base64," in str(model.calls[-1].messages)


def test_read_gives_the_text_of_a_pdf(agent, folder):
    (folder / "a.pdf").write_bytes(PDF)
    assert agent.use("read", path="a.pdf") == "[Page 1]\nHello"


def test_read_lists_a_folder_and_explains_what_it_cannot_read(agent, folder):
    (folder / "src").mkdir()
    (folder / "blob").write_bytes(b"\0\1")
    (folder / "loop").symlink_to("loop")
    os.mkfifo(folder / "pipe")
    assert agent.use("read", path=".") == "blob\nloop\npipe\nsrc/"
    assert "not UTF-8 text" in agent.fail("read", path="blob")
    assert "not a regular file" in agent.fail("read", path="pipe")
    assert "links" in agent.fail("read", path="loop")
    assert "does not exist" in agent.fail("read", path="none")
    assert "not a path" in agent.fail("read", path="a\0b")


def test_write_makes_folders_and_keeps_a_files_mode_and_links(trusted, folder):
    trusted.use("write", path="bin/run", content="one\n")
    (folder / "bin/run").chmod(0o750)
    (folder / "link").symlink_to("bin/run")
    trusted.use("write", path="link", content="two\n")
    assert (folder / "bin/run").read_text() == "two\n"
    assert (folder / "bin/run").stat().st_mode & 0o777 == 0o750
    assert trusted.result["diff"].endswith("-one\n+two\n")


def test_edit_changes_only_what_it_names(trusted, folder):
    for before, old, new, after in [
        (b"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", b"x\r\ny\r\nz\r\nc\r\n"),
        (b"a\nb\n", "a\r\nb", "x\r\ny", b"x\ny\n"),
        (b"a\nb\r\nc\n", "b", "x\ny", b"a\nx\r\ny\r\nc\n"),
        (b"a\r\nb\r\nc", "\nb\n", "\n", b"a\r\nc"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"\xef\xbb\xbfcaf\xe9 a", " a", "\nb", b"\xef\xbb\xbfcaf\xe9\nb"),
    ]:
        (folder / "f").write_bytes(before)
        trusted.use("edit", path="f", old_text=old, new_text=new)
        assert (folder / "f").read_bytes() == after


def test_edit_refuses_text_that_is_missing_or_ambiguous(trusted, folder):
    (folder / "f").write_text("aaa b b")
    assert "not in the file" in trusted.fail("edit", path="f", old_text="c", new_text="x")
    assert "more than once" in trusted.fail("edit", path="f", old_text="aa", new_text="x")
    assert "does not exist" in trusted.fail("edit", path="g", old_text="a", new_text="x")
    trusted.use("edit", path="f", old_text="b", new_text="bb", replace_all=True)
    assert (folder / "f").read_text() == "aaa bb bb"


@pytest.mark.parametrize("length", [0, 12, 3_000])
def test_git_applies_every_diff(tmp_path, length):
    chance = random.Random(length)
    for _ in range(8):
        old = [f"{chance.randrange(length)}\n" for _ in range(length)]
        new = list(old)
        for _ in range(3):
            at = chance.randint(0, len(new))
            new[at : at + chance.choice([0, 1, 1])] = ["new\r\n"]
        before, after = "".join(old), "".join(new) + chance.choice(["", "", "end"])
        (tmp_path / "f").write_text(before)
        patch = diffs.unified("f", before, after).encode()
        subprocess.run(
            ["git", "apply", "-p0", "--whitespace=nowarn"], input=patch, cwd=tmp_path, check=True
        )
        assert (tmp_path / "f").read_bytes() == after.encode()


def test_distant_changes_in_a_long_file_make_a_short_diff():
    lines = "".join(f"{n}\n\n" for n in range(10_000))
    diff = diffs.unified("f", f"old\n{lines}", f"new\nnewer\n{lines}end\n")
    changes = [line for line in diff.splitlines()[2:] if line[0] in "+-"]
    assert changes == ["-old", "+new", "+newer", "+end"]


@pytest.fixture
def tree(folder):
    for path, text in {
        ".git/config": "needle",
        ".gitignore": "\ufeff*.log\r\nbuild/\r\n\\\r\n",
        "build/out.py": "needle",
        "src/.gitignore": "!keep.log",
        "src/a.py": "hay\r\nNeedle\r\nneedle needle\r\n",
        "src/keep.log": "needle",
        "src/deep/drop.log": "needle",
        "src/deep/b.ts": "x" * 5_000 + "needle" + "y" * 5_000,
        "src/blob": "\0needle",
        ".env": "PASSWORD=needle",
    }.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def test_find_skips_what_git_ignores_unless_it_is_named(agent, tree):
    assert agent.use("find", pattern="*.{py,log}") == "src/a.py\nsrc/keep.log"
    assert agent.use("find", pattern="src/**/*.ts") == "src/deep/b.ts"
    assert agent.use("find", pattern="*", path="src/deep") == "src/deep/b.ts"
    assert agent.use("find", pattern="*", path="build") == "build/out.py"
    assert "does not exist" in agent.fail("find", pattern="*", path="none")


def test_grep_names_lines_and_passes_over_secrets_and_links(agent, tree, folder, tmp_path):
    (tmp_path / "outside").write_text("needle")
    (folder / "link").symlink_to(tmp_path / "outside")
    (folder / "up").symlink_to(tmp_path)
    *hits, long_line, notice = agent.use("grep", pattern="needle").splitlines()
    assert hits == ["src/a.py:3:needle needle", "src/keep.log:1:needle"]
    assert re.fullmatch(r"src/deep/b.ts:1:…x{100}needley{194}…", long_line)
    assert "1 that may hold secrets" in notice
    assert (
        agent.use("grep", pattern="^needle$", glob="*.py", ignore_case=True) == "src/a.py:2:Needle"
    )


def test_grep_counts_lines_across_a_large_file_and_stops_at_its_limit(agent, folder):
    (folder / "big").write_text("hay hay\n" * 300_000 + "needle\n")
    assert agent.use("grep", pattern="needle") == "big:300001:needle"
    assert "Stopped at 200 results" in agent.use("grep", pattern="hay")


def test_what_is_too_large_to_change_or_to_approve_is_refused(agent, folder):
    (folder / "huge").write_text("x" * 11_000_000)
    (folder / "large").write_text("x" * 3_000_000)
    assert "over 10 MB" in agent.fail("edit", path="huge", old_text="x", new_text="")
    assert "cannot be shown" in agent.fail("write", path="large", content="")
    growing = {"old_text": "x", "new_text": "y" * 1_000, "replace_all": True}
    assert "would be over" in agent.fail("edit", path="large", **growing)


def test_a_bad_pattern_is_an_error_for_the_model(agent, folder, monkeypatch):
    monkeypatch.setattr("anyy.tools.builtin.search_files.MATCH_WITHIN_S", 0.05)
    (folder / "f").write_text("a" * 60 + "!")
    assert "not a regular expression" in agent.fail("grep", pattern="(")
    assert "too slow" in agent.fail("grep", pattern="(a|aa)+$")
    assert "repeats too much" in agent.fail("grep", pattern="((a{999}){999}){999}")
    assert "simple glob" in agent.fail("find", pattern="*a" * 20)


def test_an_attachment_is_saved_as_a_new_file_after_approval(anyy, agent, folder):
    anyy.model.echo()
    files = [upload("bank.csv", b"1\r\n2\r\n"), upload("photo.png", picture("PNG"))]
    agent.session.wait(agent.session.submit("keep these", attachments=files))

    assert "bank.csv" in agent.ask("save_attachment", name="bank.csv", path="in/a.csv")["detail"]
    assert not (folder / "in").exists()
    agent.approve("session")
    agent.use("save_attachment", path="latest.png")
    assert (folder / "in/a.csv").read_bytes() == b"1\r\n2\r\n"
    assert (folder / "latest.png").read_bytes() == picture("PNG")
    assert "exists" in agent.fail("save_attachment", path="in/a.csv")
    assert "photo.png, bank.csv" in agent.fail("save_attachment", name="other", path="b")
    assert "No file tool" in agent.fail("save_attachment", path=str(anyy.paths.root / "new"))
