import re

import pytest

from scripts import references

ROOT = references.DOCS.parent


def test_the_generated_references_are_fresh():
    stale = [
        name
        for name, text in references.pages().items()
        if text != (references.DOCS / name).read_text()
    ]
    assert stale == [], "run: python -m scripts.references"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(references.DOCS.glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
