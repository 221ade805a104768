import pytest

from tests.tools.support import Agent, Site


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def agent(anyy, folder):
    return Agent(anyy, folder)


@pytest.fixture
def trusted(anyy, agent):
    anyy.configure('[tools]\napproval = "allow"')
    return agent


@pytest.fixture
def site():
    with Site() as server:
        yield server
