"""Which proxy a provider is reached through."""

import ipaddress
import urllib.request
from urllib.parse import urlsplit

from anyy.models.presets import CUSTOM
from anyy.models.providers import Provider


def proxy_for(provider: Provider) -> str | None:
    """aiohttp's `trust_env` would ask a thread on every request, and send `.netrc` logins too."""
    url = urlsplit(provider.base_url)
    is_own_server = provider.preset is not CUSTOM and not provider.preset.is_hosted
    host = url.netloc.rpartition("@")[2]
    if is_own_server or _is_loopback(str(url.hostname)) or urllib.request.proxy_bypass(host):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return proxy if proxy is None or "://" in proxy else f"http://{proxy}"


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified
