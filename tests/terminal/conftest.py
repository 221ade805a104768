import pytest

from tests.terminal.emulator import Terminal


@pytest.fixture
def launch(profile):
    """Starts `anyy` on a terminal, in the profile's workspace."""
    terminals = []

    def launch(*arguments, **options):
        terminals.append(Terminal(*arguments, cwd=profile.paths.workspace, **options))
        return terminals[-1]

    yield launch
    for terminal in terminals:
        terminal.close()
        assert b"Traceback" not in terminal.output, terminal.output[-3000:].decode(errors="replace")


@pytest.fixture
def terminal(session, launch):
    return launch("--resume", session.id).shows("Ask anything")
