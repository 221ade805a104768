import html
import re

import msgspec
from yarl import URL

from anyy.conversation.errors import Failed, Invalid
from anyy.tools import web
from anyy.tools.context import ToolContext
from anyy.tools.tool import tool

BRAVE_URL = "https://api.search.brave.com"
MAX_RESULTS = 10
ADVICE = {
    "brave": "Check the key, and the plan's quota.",
    "searxng": "Check `tools.search.url`, and that `search.formats` of SearXNG lists json.",
}


class Hit(msgspec.Struct):
    url: str | None = None
    title: str | None = None
    content: str | None = None  # SearXNG's excerpt
    description: str | None = None  # Brave's, which is HTML


class Found(msgspec.Struct):
    results: list[Hit] = []
    web: "Found | None" = None  # where Brave puts its results


@tool(together=True, is_offered=lambda profile: profile.settings.tools.search.engine is not None)
async def web_search(context: ToolContext, query: str) -> str:
    """Search the web. Returns titles, links and excerpts."""
    url, headers = _request(context, query)
    page = await web.get(url, headers)
    advice = ADVICE[context.profile.settings.tools.search.engine or "searxng"]
    if page.status != 200:
        raise Failed(f"{url.host} answered with HTTP {page.status}. {advice}")
    try:
        found = msgspec.json.decode(page.body, type=Found)
    except (ValueError, RecursionError):
        raise Failed(f"{url.host} did not answer with search results. {advice}") from None
    hits = [hit for hit in (found.web or found).results if hit.url][:MAX_RESULTS]
    return "\n\n".join(map(_describe, hits)) or "No results."


def _request(context: ToolContext, query: str) -> tuple[URL, dict[str, str]]:
    settings, paths = context.profile.settings.tools.search, context.profile.paths
    base = settings.url or (BRAVE_URL if settings.engine == "brave" else "")
    if not base.startswith(("http://", "https://")):
        raise Invalid(f"Set `tools.search.url` in {paths.config} to an http or https URL.")
    base, headers = base.rstrip("/").removesuffix("/search"), {"Accept": "application/json"}
    if settings.engine != "brave":
        return URL(f"{base}/search").with_query(q=query, format="json"), headers
    if not (key := context.profile.key(settings.api_key_env)):
        raise Invalid(f"Brave needs a key. Set {settings.api_key_env} in {paths.keys}.")
    headers["X-Subscription-Token"] = key
    return URL(f"{base}/res/v1/web/search").with_query(q=query), headers


def _describe(hit: Hit) -> str:
    excerpt = hit.content or html.unescape(re.sub(r"</?strong>", "", hit.description or ""))
    return "\n".join(filter(None, [hit.title, hit.url, excerpt]))
