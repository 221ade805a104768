"""The dashboard's files, as HTTP responses."""

import asyncio
import hashlib
import re
from collections.abc import Iterable
from functools import cache
from http import HTTPStatus
from pathlib import Path
from string import Template

from websockets.datastructures import Headers
from websockets.http11 import Response

FOLDER = Path(__file__).parents[1] / "ui" / "dashboard"
PAGE_PATHS = re.compile(r"/|/usage|/sessions/[\w-]+")
MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".mjs": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types lit-html dompurify highlighter"
)
GUARDS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}
WORKER_FILES = ("highlight-worker.js", "highlight.min.js")  # loaded when code is first seen
FOREVER = "max-age=31536000, immutable"


async def find(path: str) -> Response | None:
    page, assets = await asyncio.to_thread(_read_page_and_assets)
    if PAGE_PATHS.fullmatch(path):
        return respond(page, "text/html; charset=utf-8")
    if path in assets:
        return respond(assets[path], MEDIA_TYPES[Path(path).suffix], FOREVER)
    return None


def respond(body: bytes, media_type: str, caching: str = "no-store") -> Response:
    headers = {
        "Cache-Control": caching,
        "Connection": "close",
        "Content-Length": str(len(body)),
        "Content-Type": media_type,
    }
    return Response(HTTPStatus.OK, HTTPStatus.OK.phrase, Headers(headers | GUARDS), body)


@cache
def _read_page_and_assets() -> tuple[bytes, dict[str, bytes]]:
    """The assets' address holds a hash of them all, so browsers can keep them until an upgrade."""
    contents = {
        file.relative_to(FOLDER).as_posix(): file.read_bytes()
        for file in sorted(FOLDER.rglob("*"))
        if file.suffix in MEDIA_TYPES
    }
    root = f"/assets/{hashlib.sha256(b''.join(contents.values())).hexdigest()[:12]}"
    assets = {f"{root}/{name}": content for name, content in contents.items()}
    page = Template((FOLDER / "index.html").read_text(encoding="utf-8"))
    return page.substitute(ASSETS=root, PRELOADS=_preloads(assets)).encode(), assets


def _preloads(paths: Iterable[str]) -> str:
    """Named up front, the modules load together instead of one level of imports at a time."""
    modules = [path for path in paths if path.endswith("js") and not path.endswith(WORKER_FILES)]
    return "".join(f'<link rel="modulepreload" href="{path}" />' for path in modules)
