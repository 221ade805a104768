"""Making a tool's output fit for the history and the model: redacted, cut, and kept in full."""

import tempfile
from pathlib import Path
from typing import IO, Self

from msgspec.structs import replace

from anyy.conversation.limits import MB
from anyy.conversation.tokens import cut_middle, estimate, fitting_length
from anyy.profile.paths import ProfilePaths
from anyy.tools.context import ToolContext
from anyy.tools.secrets import Redactor, redact
from anyy.tools.tool import Output

MIN_TOKENS, MAX_TOKENS = 400, 8_000
NOTICE_TOKENS = 150  # room for saying what was left out
CODE_TOKENS = MB  # 4 MB of ASCII
DIFF_TOKENS = 25_000
KEPT_BYTES = 50 * MB
SPOOL_PREFIX = ".spool-"


def token_limit(context: ToolContext) -> int:
    return max(MIN_TOKENS, min(MAX_TOKENS, context.scene.window // 6))


async def for_history(result: Output, context: ToolContext) -> Output:
    def clean(text: str) -> str:
        return redact(text.encode(errors="replace").decode(), context.profile)

    def spill() -> Output:
        with Spool(context) as spool:
            spool.write(text)
            return spool.finish()

    text = clean(result.text)
    if result.diff:
        result = replace(result, diff=cut_middle(clean(result.diff), DIFF_TOKENS))
    if estimate(text) <= token_limit(context):
        return replace(result, text=text)
    spilled = await context.in_thread(spill)
    return replace(result, text=spilled.text, objects=result.objects + spilled.objects)


def remove_abandoned_spools(paths: ProfilePaths) -> None:
    for spool in paths.root.glob(f"{SPOOL_PREFIX}*"):
        spool.unlink(missing_ok=True)


class Spool:
    """Takes output of any length in bounded memory. Its methods block."""

    def __init__(self, context: ToolContext) -> None:
        self._context = context
        self._redactor = Redactor(context.profile)
        self._tokens = token_limit(context)
        self._whole_tokens = CODE_TOKENS if context.for_code else self._tokens
        self._head = self._tail = ""
        self._length = 0
        self._file: IO[bytes] | None = None
        self._room = KEPT_BYTES - self._tokens * 16 - 100  # the tail is added at the end
        self._kept_length = 0
        self._trouble = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        if self._file:
            Path(self._file.name).unlink(missing_ok=True)
            self._file.close()

    def write(self, text: str, *, final: bool = False) -> str:
        """Returns the part that is safe to show so far."""
        text, span = self._redactor.feed(text, final=final), self._tokens * 4
        self._length += len(text)
        self._tail = (self._tail + text[-span:])[-span:]
        free = self._whole_tokens * 4 - len(self._head)
        self._head += text[:free]
        if rest := text[free:]:
            self._keep(rest if self._kept_length else self._head + rest)
        return text

    @property
    def was_cut(self) -> bool:
        return self._length > len(self._head) or estimate(self._head) > self._whole_tokens

    def finish(self) -> Output:
        self.write("", final=True)
        if not self.was_cut:
            return Output(self._head)
        share = (self._tokens - NOTICE_TOKENS) // 2
        head = self._head[: fitting_length(self._head, share)]
        tail = self._tail[-fitting_length(self._tail[::-1], share) :]
        left_out = f"{self._length - len(head) - len(tail):,} characters left out"
        if not (stored := self._store()):
            return Output(f"{head}\n[… {left_out}, and not kept: {self._trouble} …]\n{tail}")
        path, line = self._context.store.objects.path(stored), head.count("\n") + 1
        notice = f"[… {left_out}. To see them, read {path} with offset={line} …]"
        return Output(f"{head}\n{notice}\n{tail}", objects=(stored,))

    def _store(self) -> str | None:
        if not self._kept_length:
            self._keep(self._head)
        if missing := self._length - self._kept_length:
            lost = missing - len(self._tail)
            gap = f"\n[… {lost:,} characters were not kept …]\n" if lost > 0 else ""
            self._append((gap + self._tail[-missing:]).encode())
        if self._file and not self._trouble:
            try:
                return self._context.store.objects.adopt(Path(self._file.name))
            except OSError as error:
                self._trouble = str(error.strerror)
        return None

    def _keep(self, text: str) -> None:
        if self._room > 0:
            data = text.encode()
            if len(data) > self._room:
                text = data[: self._room].decode(errors="ignore")
            self._room -= len(data)
            self._kept_length += len(text)
            self._append(text.encode())

    def _append(self, data: bytes) -> None:
        """A full disk costs the middle of the output, but not the command's result."""
        try:
            self._file = self._file or tempfile.NamedTemporaryFile(  # noqa: SIM115
                buffering=0, dir=self._context.profile.paths.root, prefix=SPOOL_PREFIX, delete=False
            )
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            self._trouble, self._room = str(error.strerror), 0
