import pytest

from tests.ecosystem.support import server_table
from tests.limits.support import TRUSTING, WIDE
from tests.support.caps import MB, UNDER_CAPS
from tests.support.harness import eventually
from tests.tools.support import Agent

pytestmark = UNDER_CAPS


@pytest.mark.parametrize(
    ("code", "below", "past", "cause"),
    [
        ("len('x' * {})", 240 * MB, 257 * MB, "Memory"),
        ("print('x' * {})", 4 * MB - 1_000, 4 * MB + 1, "Memory"),
        ("store['x'] = 'x' * {}", 4 * MB - 8, 4 * MB, "4 MB"),
        ("for _ in range({}): await find(pattern='x')", 1_000, 1_001, "1,000"),
    ],
    ids=["memory", "printed", "stored", "calls"],
)
def test_codemode(agent, code, below, past, cause):
    agent.use("codemode", code=code.format(below))
    assert cause in agent.fail("codemode", code=code.format(past))


@pytest.mark.parametrize("count", [5_000, 5_001])
def test_the_tools_of_a_server(anyy, count):
    tools = [f"t{number}" for number in range(count)]
    anyy.configure(TRUSTING + server_table(anyy, tools=tools, extra="start_wait_s = 20"), WIDE)
    agent = Agent(anyy, anyy.paths.workspace)
    found = agent.use("find_tools", query="peer_t4999")
    assert ("peer_t4999" in found) == (count == 5_000)
    if count > 5_000:
        assert "5,000" in eventually(lambda: agent.session.get()["notices"])[0]
