"""Each limit as the docs state it: met at its figure, and refused just past it."""

import pytest

from tests.limits.support import TRUSTING, WIDE
from tests.support.caps import capped_gateway
from tests.tools.support import Agent, Site


@pytest.fixture
def anyy(profile):
    profile.configure(TRUSTING, WIDE)
    with capped_gateway(profile):
        yield profile


@pytest.fixture
def busy(session, model):
    session.submit("work")
    model.next()
    return session


@pytest.fixture
def agent(anyy):
    return Agent(anyy, anyy.paths.workspace)


@pytest.fixture
def site():
    with Site() as server:
        yield server
