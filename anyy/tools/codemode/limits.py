"""What one piece of code may use. Time spent in tools or waiting for the user does not count."""

from anyy.conversation.limits import MB

COMPUTING_S = 30
SLEEPING_S = 300
MEMORY_BYTES = 256 * MB
PRINTED_BYTES = 4 * MB
STORE_BYTES = 4 * MB
ARGUMENT_BYTES = 16 * MB  # of the calls that wait to be run
CALLS = 1_000
CALLS_AT_ONCE = 8
