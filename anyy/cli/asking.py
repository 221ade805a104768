"""For commands that ask the gateway one thing. It is started if none runs."""

from typing import Any

from anyy.client import launch
from anyy.profile.paths import ProfilePaths


def call(paths: ProfilePaths, method: str, /, **params: Any) -> Any:
    with launch.connect(paths) as client:
        return client.call(method, **params)


def all_pages(paths: ProfilePaths, method: str, field: str, /, **params: Any) -> list[Any]:
    with launch.connect(paths) as client:
        pages = [client.call(method, **params)]
        while cursor := pages[-1]["next_cursor"]:
            pages.append(client.call(method, cursor=cursor, **params))
    return [item for page in pages for item in page[field]]
