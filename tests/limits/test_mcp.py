import pytest

from tests.ecosystem.support import ALLOW, server_table
from tests.limits.support import TRUSTING, WIDE
from tests.support.caps import MB, UNDER_CAPS
from tests.support.harness import eventually
from tests.tools.support import Agent, stored_copy

pytestmark = UNDER_CAPS


@pytest.mark.parametrize("count", [5_000, 5_001])
def test_the_tools_of_a_server(anyy, count):
    tools = [f"t{number}" for number in range(count)]
    anyy.configure(TRUSTING + server_table(anyy, tools=tools, extra="start_wait_s = 20"), WIDE)
    agent = Agent(anyy, anyy.paths.workspace)
    found = agent.use("find_tools", query="peer_t4999")
    assert ("peer_t4999" in found) == (count == 5_000)
    if count > 5_000:
        assert "5,000" in eventually(lambda: agent.session.get()["notices"])[0]


def with_tools(anyy, names):
    anyy.configure(ALLOW + server_table(anyy, tools=names), WIDE)
    return Agent(anyy, anyy.paths.workspace)


def test_the_tools_that_are_sent_at_first(anyy):
    def sent(count):
        return with_tools(anyy, [f"t{n}" for n in range(count)]).session.exchange("hi").tools

    built_in = len(sent(1)) - 1
    assert len(tools := sent(30 - built_in)) == 30 and "find_tools" not in tools
    assert sent(31 - built_in)[built_in:] == ["find_tools"]


def test_the_tools_that_are_loaded(anyy, model):
    agent = with_tools(anyy, [f"thing_{number}" for number in range(200)])
    assert agent.use("find_tools", query="thing").count("peer_thing") == 5
    for start in range(0, 100, 20):
        agent.use("find_tools", query=" ".join(f"peer_thing_{start + n}" for n in range(20)))
    assert "100 tools" in agent.fail("find_tools", query="peer_thing_100")
    assert sum(name.startswith("peer_") for name in model.calls[-1].tools) == 100


def test_a_description(anyy):
    name = "x" * 4_000  # which the server's description repeats
    (tool,) = with_tools(anyy, [name]).session.exchange("hi").body["tools"][-1:]
    assert (len(tool["function"]["name"]), len(tool["function"]["description"])) == (64, 4_000)


def test_a_result_longer_than_is_stored(anyy):
    text = with_tools(anyy, ["bulk"]).use("peer_bulk", text=str(100 * MB))
    assert 49 * MB < stored_copy(text)[0].stat().st_size <= 50 * MB
