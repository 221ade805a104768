import gzip
import json
from ipaddress import ip_address
from urllib.parse import parse_qs, urlsplit

import pytest

from anyy.tools import hosts, html_text
from tests.tools.support import Site, stored_copy

LOOPBACK = '[tools]\nallow_hosts = ["127.0.0.1"]'


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "192.168.0.1", "169.254.1.1", "100.64.0.1"),
        *("224.0.0.1", "::", "::1", "fe80::1", "fd00::1", "fec0::1", "::7f00:1"),
        *("::ffff:127.0.0.1", "::ffff:100.64.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
    ],
)
def test_private_addresses_are_known_in_every_form(address):
    assert not hosts.is_public(ip_address(address))


def test_only_a_listed_address_opens_a_private_one():
    assert all(
        hosts.may_connect(each, 80, []) for each in ("1.2.3.4", "2600::1", "64:ff9b::102:304")
    )
    assert hosts.may_connect("10.0.0.7", 80, ["10.0.0.0/24"])
    assert hosts.may_connect("::1", 80, ["localhost"])
    assert not hosts.may_connect("10.0.0.7", 80, ["example.org", "localhost", "10.0.0.7:81", ""])


def test_hosts_match_exactly_however_they_are_typed():
    for entry in ("example.org", " Example.ORG. ", "https://example.org/", "example.org:443"):
        assert hosts.is_listed("example.org", 443, [entry]), entry
    for host in ("a.example.org", "badexample.org", "example.org.test"):
        assert not hosts.is_listed(host, 443, ["example.org"])


def test_a_page_becomes_readable_text(anyy, agent, site):
    anyy.configure(LOOPBACK)
    page = (
        "<title>Café</title><script>x()</script><nav>menu</nav><h1>Head</h1>"
        "<p>See <a href='b'>this_one</a><img alt='pic' src='data:image/png;base64,AAAA'>"
    )
    url = site.serve("/d/a", page.encode("latin-1"), "text/html; charset=iso-8859-1")
    assert agent.use("web_fetch", url=url) == (
        f"Café\n\n# Head\n\nSee [this_one]({site.url}/d/b)![pic]()"
    )
    assert "deep" in agent.use("web_fetch", url=site.serve("/deep", "<div>" * 2_000 + "deep"))
    assert (
        agent.use("web_fetch", url=site.serve("/j", '{"a": 1}', "application/json")) == '{"a": 1}'
    )


def test_items_and_cells_need_no_end_tags(anyy, agent, site):
    anyy.configure(LOOPBACK)
    page = "<ol><li>One<li>Two</ol><table><tr><th>A<th>B<tr><td>1<td>2</table>"
    assert agent.use("web_fetch", url=site.serve("/", page)) == (
        "1. One\n2. Two\n\n| A | B |\n| --- | --- |\n| 1 | 2 |"
    )


def test_a_refusal_names_only_the_port_that_is_needed(trusted, site):
    assert f'"127.0.0.1:{site.server_port}"' in trusted.fail("web_fetch", url=site.url)


def test_a_page_of_very_many_tags_keeps_its_words_and_loses_its_markup(
    anyy, agent, site, monkeypatch
):
    anyy.configure(LOOPBACK)
    monkeypatch.setattr(html_text, "NUMBERED_NODES", 1)
    lists = site.serve("/lists", "<ol><li>a</li></ol><p>and</p><ol><li>b</li><li>c</li></ol>")
    assert agent.use("web_fetch", url=lists) == "1. a\n\nand\n\n* b\n* c"
    monkeypatch.setattr(html_text, "MARKDOWN_TAGS", 5)
    page = "<h1>Head</h1><script>x()</script><tr><td>a &amp; <a href='b'>b</a><td>c"
    assert agent.use("web_fetch", url=site.serve("/table", page)) == "Head\n\ta & b\tc"


def test_a_long_page_can_be_read_on(anyy, agent, site):
    anyy.configure(LOOPBACK)
    url = site.serve("/", "".join(f"{n}\n" for n in range(1, 50_000)), "text/plain")
    path, offset = stored_copy(agent.use("web_fetch", url=url))
    assert agent.use("read", path=str(path), offset=offset).startswith(f"{offset}\n")


def test_what_cannot_be_fetched_is_explained(anyy, agent, site):
    anyy.configure(LOOPBACK)
    for url, words in [
        (site.serve("/gone", "Sorry", status=404), "HTTP 404.\nSorry"),
        (site.serve("/zip", b"PK\0", "application/zip"), "not text"),
        (site.serve("/loop", status=302, Location="/loop"), "10 redirects"),
        (site.serve("/file", status=302, Location="file:///x"), "not an http"),
        (site.serve("/big", gzip.compress(bytes(6 << 20)), Content_Encoding="gzip"), "over 5 MB"),
        ("http://[", "not an http"),
    ]:
        assert words in agent.fail("web_fetch", url=url)


def test_loopback_is_refused_even_with_approvals_off(trusted, site):
    site.serve("/")
    for host in ("127.0.0.1", "127.0.0.1.", "localhost", "[::ffff:127.0.0.1]"):
        url = f"http://{host}:{site.server_port}/"
        assert "allow_hosts" in trusted.fail("web_fetch", url=url)
    assert site.requests == []


@pytest.fixture
def names_lead_to_loopback(monkeypatch):
    async def resolve(_resolver, host, port, family):
        found = {"hostname": host, "host": "127.0.0.1", "port": port}
        return [found | {"family": 2, "proto": 0, "flags": 0}]

    monkeypatch.setattr("aiohttp.resolver.DefaultResolver.resolve", resolve)


def test_an_allowed_name_that_leads_to_loopback_is_refused(
    anyy, agent, site, names_lead_to_loopback
):
    anyy.configure('[tools]\nallow_hosts = ["a.test"]')
    assert "loopback" in agent.fail("web_fetch", url=f"http://a.test:{site.server_port}/")
    assert site.requests == []


def test_a_redirect_is_checked_too(anyy, agent, site):
    anyy.configure(f'[tools]\nallow_hosts = ["127.0.0.1:{site.server_port}"]')
    with Site() as inner:
        url = site.serve("/", status=307, Location=inner.serve("/"))
        assert "loopback" in agent.fail("web_fetch", url=url)
        assert inner.requests == []


def test_each_host_is_asked_for_and_fetched_once(anyy, agent, site, names_lead_to_loopback):
    anyy.configure(LOOPBACK)
    first, second = (f"http://{name}.test:{site.server_port}" for name in "ab")
    site.serve("/1", status=302, Location="/2")
    site.serve("/2", status=302, Location=f"{second}/3")
    site.serve("/3", "there")
    assert agent.ask("web_fetch", url=f"{first}/1")["detail"] == f"{first}/1"
    assert site.requests == []
    assert agent.approve_for_another()["grant"] == "fetches from b.test"
    assert agent.approve("session")["text"] == "there"
    assert [request.path for request in site.requests] == ["/1", "/2", "/3"]
    assert agent.use("web_fetch", url=f"{second}/3") == "there"
    assert agent.is_asked("web_fetch", url=f"{first}/1")


def test_search_is_offered_once_configured_and_asks_first(anyy, agent, site):
    assert "no tool" in agent.fail("web_search", query="q")
    anyy.configure(f'[tools.search]\nengine = "SearXNG"\nurl = "{site.url}/"')
    agent.session.rpc("reload")
    site.serve("/search", json.dumps({"results": [{"title": "T", "url": "U", "content": "C"}]}))
    agent.ask("web_search", query="a&b c")
    assert agent.approve("session")["text"] == "T\nU\nC"
    assert parse_qs(urlsplit(site.requests[0].path).query) == {"q": ["a&b c"], "format": ["json"]}
    site.serve("/search", status=403)
    assert "lists json" in agent.fail("web_search", query="q")


def test_brave_gets_its_key(anyy, agent, site):
    anyy.configure(
        f'[tools]\napproval = "allow"\nsearch = {{engine = "brave", url = "{site.url}"}}'
    )
    assert "BRAVE_API_KEY" in agent.fail("web_search", query="q")
    anyy.paths.keys.write_text("BRAVE_API_KEY=brave-key-123")
    hit = {"title": "T", "url": "U", "description": "<strong>A</strong> &amp; B"}
    site.serve("/res/v1/web/search", json.dumps({"web": {"results": [hit]}}))
    assert agent.use("web_search", query="q") == "T\nU\nA & B"
    assert site.requests[0].headers["X-Subscription-Token"] == "brave-key-123"
