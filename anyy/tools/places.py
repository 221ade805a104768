"""Where a path really leads, and what kind of place that is. Everything here blocks."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from anyy.conversation.errors import Failed, Invalid, NotFound
from anyy.profile.paths import ProfilePaths
from anyy.tools.context import Denied

SEALED_NAMES = (".env", "state.db", "gateway.json", "browsers.json")
LONGEST_PATH = 4_096

SECRET = re.compile(
    r"""/( \.(ssh|gnupg|aws|azure|kube|docker|password-store)(/.*)?
         | (\.config/(gh|gcloud|rclone)|Library/Keychains|\.local/share/keyrings)(/.*)?
         | [^/]*\.env | \.env\.(?!(example|sample|template|dist)$)[^/]* | \.envrc
         | [._]netrc | \.(npmrc|pypirc|pgpass|git-credentials|vault-token|[a-z]+_history)
         | id_(rsa|dsa|ecdsa|ed25519)(_sk)? | [^/]*\.(pem|key|p12|pfx|kdbx|tfstate)
         | \.?(credentials|secrets)(\.(json|toml|ya?ml))? | proc/.*/environ | etc/g?shadow
        )$""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
# Other programs run what these say, without being asked to.
RUNS_UNASKED = re.compile(
    r"""/( \.(git|hg|svn|jj|husky|githooks|vscode|idea) | \.github/workflows
         | \.(gitconfig|pre-commit-config\.yaml|profile|bashrc|bash_profile|zshrc|zshenv|zprofile)
        )(/|$)""",
    re.VERBOSE | re.IGNORECASE,
)

Identity = tuple[int, int]


class Place(NamedTuple):
    named: Path
    real: Path  # with every link resolved

    def matches(self, pattern: re.Pattern[str]) -> bool:
        return any(pattern.search(str(path)) for path in self)

    def __str__(self) -> str:
        return str(self.real)


def locate(path: str, cwd: str) -> Place:
    if "\0" in path or len(path) > LONGEST_PATH:
        raise Invalid(f"{path[:80]!r} is not a path.")
    named = os.path.join(cwd, os.path.expanduser(path))
    real = Path(os.path.realpath(named))
    # At a loop, realpath gives up and leaves the links that follow it unresolved.
    if os.path.realpath(real) != str(real):
        raise Invalid(f"{path} leads through a loop of links.")
    return Place(Path(os.path.normpath(named)), real)


def identity(path: Path | str) -> Identity | None:
    """The same for every name of a file: links, hard links, and another letter case."""
    try:
        return _identity(os.stat(path))
    except OSError:
        return None


def _identity(status: os.stat_result) -> Identity:
    return status.st_dev, status.st_ino


def is_within(path: Path, *folders: Path | str) -> bool:
    wanted = set(map(identity, folders)) - {None}
    return any(identity(each) in wanted for each in (path, *path.parents))


def is_home_or_above(folder: str) -> bool:
    return is_within(Path.home().resolve(), folder)


def create(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(data)


@contextmanager
def explaining(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise NotFound(f"{path} does not exist.") from None
    except OSError as error:
        raise Failed(f"Cannot {verb} {path}: {error.strerror}.") from None


class Vault:
    """The files of every profile. File tools open nothing except through `open`."""

    def __init__(self, paths: ProfilePaths) -> None:
        self._roots = list(paths.root.parent.iterdir())
        self._root_identities = set(map(identity, self._roots)) - {None}
        self._sealed: set[Identity | None] = set()
        for root in self._roots:
            with suppress(OSError):
                names = (name for name in os.listdir(root) if name.startswith(SEALED_NAMES))
                self._sealed |= {identity(f"{root}/{name}") for name in names} - {None}

    def is_profile(self, folder: Path | str) -> bool:
        return identity(folder) in self._root_identities

    def holds(self, path: Path) -> bool:
        return any(map(self.is_profile, (path, *path.parents)))

    def refuse_sealed(self, path: Path | str) -> None:
        if identity(path) in self._sealed:
            raise Denied(f"{path} holds anyy's keys, token or history. No file tool opens it.")

    def refuse_own(self, path: Path) -> None:
        """Tools may write a profile's roles, skills and the like, and nothing else in it."""
        self.refuse_sealed(path)
        configs = [root / "config.toml" for root in self._roots]
        if (
            self.is_profile(path.parent)
            or any(
                up.name.lower() == "objects" and self.is_profile(up.parent) for up in path.parents
            )
            or is_within(path, *configs)
            or path in map(Path.resolve, configs)
        ):
            raise Denied(f"{path} is part of anyy's settings or history. No file tool writes it.")

    def open(self, path: Path | str) -> BinaryIO:
        self.refuse_sealed(path)
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise Invalid(f"{path} is not a regular file.")
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        if _identity(os.fstat(descriptor)) in self._sealed:
            # Swapped since the check. It stays open: closing it would drop SQLite's locks.
            raise Denied(f"{path} changed while it was being opened.")
        return open(descriptor, "rb")
