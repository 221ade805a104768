"""Calling on a skill from the message box."""

import pytest
from playwright.sync_api import expect


@pytest.fixture(autouse=True)
def skills(anyy):
    heads = {"haiku": "description: Poems", "hail": "description: Cabs", "broken": ""}
    for name, head in heads.items():
        (folder := anyy.paths.skills / name).mkdir(parents=True)
        (folder / "SKILL.md").write_text(f"---\nname: {name}\n{head}\n---\nSteps of {name}.")


def test_a_skill_is_suggested_and_sent_with_its_instructions(new_browser, model):
    tab = new_browser().open()
    tab.box.press_sequentially("/hai")
    expect(tab.page.get_by_role("option")).to_have_text(["/hailCabs", "/haikuPoems"])
    expect(tab.text("The skill broken is not loaded")).to_be_visible()
    tab.box.press("ArrowDown")
    tab.box.press("Enter")
    tab.box.press_sequentially("rain\n")

    said = model.next().said[0]
    assert said.startswith("/haiku rain\n") and "Steps of haiku." in said
    expect(tab.said).to_have_text(["/haiku rain"])


def test_a_waiting_skill_is_shown_and_edited_as_it_was_typed(tab, session, model):
    session.submit("go")
    first = model.next()
    tab.box.fill("/h")
    expect(tab.page.get_by_role("option")).to_have_count(2)
    tab.box.press("Escape")
    expect(tab.page.get_by_role("option")).to_have_count(0)
    assert tab.sent("session.abort") == []

    tab.send("/haiku rain")
    tab.button("Edit").click()
    expect(tab.follow_ups.locator(".preview")).to_have_text(["/haiku rain"])
    expect(tab.editor).to_have_value("/haiku rain")
    tab.editor.fill("/hail now")
    tab.button("Save").click()
    expect(tab.editor).to_be_hidden()
    first.reply("ok")
    said = model.next().said[-1]
    assert "Steps of hail." in said and "haiku" not in said


def test_an_unknown_skill_is_refused_and_a_path_is_not(tab, model):
    tab.send("/haiky rain")
    expect(tab.toast).to_contain_text("There is no skill 'haiky'")
    expect(tab.box).to_have_value("/haiky rain")
    tab.send("/etc/hosts is what?")
    assert model.next().said == ["/etc/hosts is what?"]
