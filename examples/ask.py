"""Ask a running gateway one question, and print the answer as it comes.

python examples/ask.py "Why is the sky blue?"
"""

import sys

from anyy.client import Client, calls

with Client() as client:
    session_id = client.send(calls.create(tools=[]))["session_id"]
    client.send(calls.subscribe(session_id))
    accepted = client.send(calls.submit(session_id, sys.argv[1]))
    waiting = client.begin(calls.wait(accepted["submission_id"]))
    while event := client.next_event(until=waiting):
        if event["type"] == "delta":
            print(event["text"], end="", flush=True)
    print()
    sys.exit(client.result(waiting)["error"])
