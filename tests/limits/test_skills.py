import pytest

from anyy.conversation.errors import TooLarge
from tests.support.caps import MB, UNDER_CAPS

pytestmark = UNDER_CAPS


def write_skill(anyy, name, description="Does it.", body="Do it.", size=0):
    path = anyy.paths.skills / name / "SKILL.md"
    path.parent.mkdir(parents=True)
    path.write_text(f"---\nname: {name}\ndescription: {description}\n---\n{body}".ljust(size, "x"))


def test_a_description(anyy, session):
    write_skill(anyy, "whole", "a" * 1_024)
    write_skill(anyy, "cut", "b" * 1_025)
    lines = session.exchange("hi").system.splitlines()
    assert {f"- whole: {'a' * 1_024}", f"- cut: {'b' * 1_024}"} <= set(lines)


def test_a_skills_file(anyy):
    write_skill(anyy, "largest", size=MB)
    write_skill(anyy, "past", size=MB + 1)
    (problem,) = anyy.rpc("skill.list")["problems"]
    assert "past" in problem and "1 MB" in problem
    assert len(anyy.rpc("skill.expand", name="largest")["text"]) > MB - 100


def test_arguments_that_a_skill_repeats(anyy):
    write_skill(anyy, "echo", body="$ARGUMENTS" * 1_000)
    assert anyy.rpc("skill.expand", name="echo", arguments="x" * 4_000)["text"]
    for size in (4_001, 4_000_000):
        with pytest.raises(TooLarge, match="4,000,000"):
            anyy.rpc("skill.expand", name="echo", arguments="x" * size)


def test_the_number_of_skills(anyy):
    for number in range(1_000):
        write_skill(anyy, f"s{number:04}", "word " * 50, size=10_000)
    assert anyy.rpc("skill.list")["problems"] == []
    write_skill(anyy, "s1000")
    session = anyy.session()
    system = session.exchange("hi").system
    assert "- s0999: word" in system and "s1000" not in system
    assert "1,000 skills" in session.get()["notices"][0]
