"""Other programs: the user's editor and the clipboard."""

import asyncio
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from anyy.conversation.errors import Failed

# Each is used if its variable is set. They reach clipboards that a terminal's escape does not.
CLIPBOARDS = (
    ("TMUX", "tmux load-buffer -w -"),
    ("HOME", "pbcopy"),
    ("WAYLAND_DISPLAY", "wl-copy"),
    ("DISPLAY", "xclip -selection clipboard"),
)
CLIPBOARD_TIMEOUT_S = 3


async def edit(text: str) -> str:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory(prefix="anyy-") as folder:
        file = Path(folder, "draft.md")
        file.write_text(text, encoding="utf-8", errors="replace")
        process = await asyncio.create_subprocess_exec("sh", "-c", f'{editor} "$1"', "sh", file)
        if (status := await process.wait()) or not file.exists():
            raise Failed(f"`{editor}` ended with status {status}, so the draft is unchanged.")
        return file.read_text(encoding="utf-8-sig", errors="replace").rstrip("\n")


def copy(text: str) -> None:
    for variable, command in CLIPBOARDS:
        if variable in os.environ and shutil.which(command.split()[0]):
            with suppress(subprocess.TimeoutExpired):
                subprocess.run(
                    command.split(),
                    input=text.encode(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    timeout=CLIPBOARD_TIMEOUT_S,
                )
