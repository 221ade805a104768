"""The files under a folder, as git would see them. Links are listed but not followed."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from anyy.conversation.errors import AnyyError, Invalid
from anyy.conversation.limits import MB
from anyy.tools import permissions, places
from anyy.tools.context import ToolContext

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

WALK_WITHIN_S = 30
MAX_WILDCARDS = 5  # each one multiplies the time that a name takes not to match
ALWAYS_SKIPPED = {".git", ".hg", ".svn", "node_modules", "__pycache__"}

Rules = tuple[tuple[str, "GitIgnoreSpec"], ...]  # each with its folder, the innermost first


class Walk:
    def __init__(self, context: ToolContext, path: str, glob: str) -> None:
        self._glob = _compile_glob(glob) if glob.strip() else None
        self.vault = places.Vault(context.profile.paths)
        place = places.locate(path, context.scene.cwd)
        permissions.permit_read(context, self.vault, place, "Search")
        with places.explaining("search", place.real):
            place.real.stat()
        self.root = str(place.real)
        self.skipped: Counter[str] = Counter()  # by reason
        self._cwd = os.path.join(os.path.realpath(context.scene.cwd), "")
        self._stopping = context.stopping
        self._deadline = time.monotonic() + WALK_WITHIN_S

    def files(self) -> Iterator[str]:
        if not os.path.isdir(self.root):
            yield self.root
            return
        root = os.path.join(self.root, "")
        folders = [(root, self._rules_above())]
        while folders and not self.is_over():
            folder, rules = folders.pop()
            entries, inner = self._entries(folder), []
            if any(entry.name == ".gitignore" for entry in entries):
                rules = self._rules_of(folder) + rules
            for entry in takewhile(lambda _entry: not self.is_over(), entries):
                if entry.is_dir(follow_symlinks=False):
                    if self._may_enter(entry) and not _is_ignored(f"{entry.path}/", rules):
                        inner.append((f"{entry.path}/", rules))
                elif self._is_wanted(entry.path, root) and not _is_ignored(entry.path, rules):
                    yield entry.path
            folders += reversed(inner)

    def shown(self, path: str) -> str:
        return path.removeprefix(self._cwd)

    def is_over(self) -> bool:
        return self._stopping.is_set() or time.monotonic() > self._deadline

    def notices(self) -> list[str]:
        late = [f"[Stopped after {WALK_WITHIN_S} s. Search a smaller folder.]"] * self.is_over()
        return [f"[Skipped {count:,} {reason}.]" for reason, count in self.skipped.items()] + late

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            return sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            self.skipped["that cannot be read"] += 1
            return []

    def _may_enter(self, folder: os.DirEntry[str]) -> bool:
        return folder.name not in ALWAYS_SKIPPED and not self.vault.is_profile(folder.path)

    def _is_wanted(self, path: str, root: str) -> bool:
        return self._glob is None or self._glob.match_file(path.removeprefix(root))

    def _rules_above(self) -> Rules:
        """Those of the enclosing repository, unless they hide the very folder that was named."""
        rules: Rules = ()
        for folder in (root := Path(self.root), *root.parents):
            if folder != root:
                rules += self._rules_of(os.path.join(folder, ""))
            if os.path.exists(folder / ".git"):
                return () if _is_ignored(f"{root}/", rules) else rules
        return ()

    def _rules_of(self, folder: str) -> Rules:
        from pathspec import GitIgnoreSpec

        with suppress(OSError, AnyyError), self.vault.open(f"{folder}.gitignore") as file:
            lines = file.read(MB).decode("utf-8-sig", "replace").splitlines()
            return ((folder, GitIgnoreSpec.from_lines(filter(_is_rule, lines))),)
        return ()


def _is_ignored(path: str, rules: Rules) -> bool:
    for folder, spec in rules:
        if (verdict := spec.check_file(path[len(folder) :]).include) is not None:
            return verdict
    return False


def _is_rule(line: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return len(re.findall(r"\*+", line)) <= MAX_WILDCARDS


def _compile_glob(glob: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    glob = glob.strip().removeprefix("./")
    globs = [glob]
    if braces := re.fullmatch(r"([^{]*)\{([^{}]*)\}(.*)", glob):
        globs = [braces[1] + choice + braces[3] for choice in braces[2].split(",")]
    if not all(map(_is_rule, globs)):
        raise Invalid(f"{glob[:80]!r} is not a simple glob. Write one such as src/**/*.py.")
    return GitIgnoreSpec.from_lines(globs)
