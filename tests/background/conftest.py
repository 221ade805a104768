import pytest

from anyy.gateway.channels import channel, telegram
from tests.background.bot_api import TOKEN, BotApi
from tests.background.helpers import launch

GAP_S = 0.01


@pytest.fixture
def api(profile, monkeypatch):
    monkeypatch.setattr(telegram, "SEND_GAP_S", GAP_S)
    monkeypatch.setattr(channel, "FIRST_WAIT_S", 0.01)
    server = BotApi(GAP_S)
    profile.configure(f'[telegram]\nbase_url = "{server.url}"')
    profile.paths.keys.write_text(f"TELEGRAM_BOT_TOKEN={TOKEN}\n")
    yield server
    profile.stop()
    server.close()
    assert server.violations == []


@pytest.fixture
def bot(api, anyy):
    """With the owner paired."""
    anyy.gateway.services.toolbox.add(launch)
    api.pair(anyy)
    return api
