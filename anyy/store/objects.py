"""`objects/`: attachments and long tool output, stored once by SHA-256. Every method blocks."""

import hashlib
import re
from pathlib import Path

from anyy.conversation.errors import Failed, NotFound
from anyy.profile import files

HASH = re.compile(r"[0-9a-f]{64}")


def hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Objects:
    def __init__(self, root: Path) -> None:
        self.root = root

    def path(self, content_hash: str) -> Path:
        if not HASH.fullmatch(content_hash):
            raise NotFound(f"{content_hash[:80]!r} is not the hash of a stored file.")
        return self.root / content_hash[:2] / content_hash

    def put(self, data: bytes) -> str:
        content_hash = hashlib.sha256(data).hexdigest()
        try:
            path = self._place_for(content_hash)
            if path.exists() and path.read_bytes() == data:
                files.sync(path.parent)
            else:
                files.write_durably(path, data)
        except OSError as error:
            raise Failed(f"Cannot store a file in {self.root}: {error.strerror}.") from error
        return content_hash

    def adopt(self, draft: Path) -> str:
        """Move in a file, from the same disk, that is too large to hold in memory."""
        content_hash = hash_of(draft)
        files.sync(draft)
        files.sync(draft.replace(self._place_for(content_hash)).parent)
        return content_hash

    def get(self, content_hash: str) -> bytes:
        try:
            return self.path(content_hash).read_bytes()
        except FileNotFoundError:
            raise NotFound(f"No file is stored under {content_hash}. Attach it again.") from None

    def _place_for(self, content_hash: str) -> Path:
        path = self.path(content_hash)
        if not path.parent.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            files.sync(self.root)
            files.sync(self.root.parent)
        return path
