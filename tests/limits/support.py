from tests.support.caps import cap

WIDE = "context_window = 100_000_000"
TRUSTING = '[tools]\napproval = "allow"\ncodemode = "on"\nallow_hosts = ["127.0.0.1"]\n'


def start_capped(profile):
    """For a test that ends its gateway, which the `anyy` fixture does not allow."""
    pid = profile.start_process().rpc("gateway.status")["pid"]
    cap(pid)
    return pid
