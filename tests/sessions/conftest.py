import pytest

from tests.support.gates import GatedTool


@pytest.fixture
def gated(anyy):
    tool = GatedTool(anyy)
    yield tool
    tool.open()


@pytest.fixture
def busy(session, model):
    """The session, with the model's call for its first input under way."""
    session.first = session.submit("first")
    session.call = model.next()
    session.execution_id = session.get()["execution_id"]
    return session
