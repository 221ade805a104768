import socket

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect


def status_for(anyy, host="127.0.0.1", **headers):
    port = anyy.gateway.port
    raw = socket.create_connection(("127.0.0.1", port))
    try:
        with connect(f"ws://{host}:{port}/rpc", sock=raw, additional_headers=headers):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


def test_the_token_is_always_needed(anyy):
    assert status_for(anyy) == 401
    assert status_for(anyy, Authorization="Bearer wrong") == 401
    assert status_for(anyy, Authorization=f"Bearer {anyy.gateway.token}") == 101


@pytest.mark.parametrize(
    "foreign",
    [
        {"host": "rebound.test"},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(anyy, foreign):
    assert status_for(anyy, Authorization=f"Bearer {anyy.gateway.token}", **foreign) == 403


def test_the_profile_and_its_token_are_the_owners_alone(anyy):
    assert anyy.paths.root.stat().st_mode & 0o777 == 0o700
    assert anyy.paths.address.stat().st_mode & 0o777 == 0o600
