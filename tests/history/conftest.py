import pytest


@pytest.fixture
def small(profile):
    """A session on a model with a window of 4,096 tokens."""
    profile.configure(provider="context_window = 4096")
    return profile.start().session(tools=["search_sessions"])
