"""Finding a model's files: a folder, or a Hugging Face model that is fetched once."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

WANTED: dict[str, Any] = {
    "allow_patterns": ["*.json", "*.safetensors", "*.jinja", "tokenizer.model", "merges.txt"],
    "ignore_patterns": ["*/*"],
}
PROGRESS_EVERY_S = 0.5


def on_disk(model: str) -> Path | None:
    """Never uses the network."""
    if model.startswith(("/", "~", ".")):
        return Path(model).expanduser()
    import huggingface_hub as hub

    try:
        folder = Path(hub.snapshot_download(model, local_files_only=True, **WANTED))
    except (OSError, ValueError):
        return None
    return folder if holds_a_model(folder) else None  # another program may have fetched a part


def holds_a_model(folder: Path) -> bool:
    return any(folder.glob("*.safetensors")) and (folder / "config.json").is_file()


def fetch(model: str, progress: Callable[[str], None]) -> Path:
    import huggingface_hub as hub
    from tqdm.auto import tqdm

    class Progress(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            options.update(disable=False, mininterval=PROGRESS_EVERY_S)
            super().__init__(*args, **options)

        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            if self.unit == "B" and self.total and self.total > 1e6 and self.n:
                progress(f"Fetching {model}, once: {self.n / 1e6:.0f} of {self.total / 1e6:.0f} MB")

    progress(f"Fetching {model}, once")
    return Path(hub.snapshot_download(model, tqdm_class=Progress, **WANTED))
