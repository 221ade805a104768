"""Clears away the long output that calls were writing when the last gateway was killed."""

from anyy.gateway.methods import Gateway
from anyy.tools import output


def prepare(gateway: Gateway) -> None:
    output.remove_abandoned_spools(gateway.services.profile.paths)
