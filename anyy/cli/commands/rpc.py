import sys

import click
import orjson

from anyy.cli import printing
from anyy.client import Client
from anyy.conversation.errors import AnyyError
from anyy.profile.paths import ProfilePaths


@click.command("rpc")
@click.argument("method")
@click.argument("parameters", metavar="[JSON]", default="{}")
@click.pass_obj
def command(paths: ProfilePaths, method: str, parameters: str) -> None:
    """Call any RPC method and print its result. With - the JSON comes from standard input."""
    try:
        text = sys.stdin.buffer.read() if parameters == "-" else parameters
        params = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise click.UsageError(f"The parameters are not valid JSON: {error}.") from None
    if not isinstance(params, dict):
        raise click.UsageError('The parameters must be an object, such as {"session_id": "…"}.')
    with Client(paths) as client:
        try:
            printing.json(client.call(method, **params))
        except AnyyError as error:
            raise AnyyError(f"{error} ({error.kind})") from None
