"""Which hosts are allowed, and which addresses may be connected to."""

from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

from yarl import URL

NAT64 = IPv6Network("64:ff9b::/96")
LOCALHOST = ("127.0.0.1", "::1")


def is_listed(host: str, port: int | None, entries: Iterable[str]) -> bool:
    """An entry is a name, an address or a network, as people type them: maybe as a URL."""
    return any(_covers(entry.strip(), host.rstrip("."), port) for entry in entries)


def may_connect(address: str, port: int | None, entries: Iterable[str]) -> bool:
    """A listed name does not open the private address that it resolves to, as DNS can change."""
    return (
        is_public(ip_address(address))
        or is_listed(address, port, entries)
        or (address in LOCALHOST and is_listed("localhost", port, entries))
    )


def known_address(host: str) -> str | None:
    """The address, where no look-up is needed to tell it."""
    host = host.rstrip(".")
    with suppress(ValueError):
        return str(ip_address(LOCALHOST[0] if host == "localhost" else host))
    return None


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        carried = IPv4Address(address.packed[-4:]) if address in NAT64 else None
        if carried := carried or address.ipv4_mapped or address.sixtofour:
            return is_public(carried)
        if address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)


def _covers(entry: str, host: str, port: int | None) -> bool:
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry, strict=False)
    with suppress(ValueError):
        url = URL(entry if "://" in entry else f"//{entry}")
        return (url.raw_host or "").rstrip(".") == host and url.explicit_port in (None, port)
    return False
