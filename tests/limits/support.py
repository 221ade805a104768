WIDE = "context_window = 100_000_000"
TRUSTING = '[tools]\napproval = "allow"\ncodemode = "on"\nallow_hosts = ["127.0.0.1"]\n'
