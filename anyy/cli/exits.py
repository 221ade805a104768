"""Exit codes."""

FAILED = 1
NO_GATEWAY = 7
INTERRUPTED = 130

BY_OUTCOME = {
    "completed": 0,
    "failed": FAILED,
    "needs_input": 3,
    "aborted": 4,
    "removed": 5,
    "timeout": 6,
    "held": 8,
}
