import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from anyy.cli import printing
from anyy.conversation.errors import Conflict, NotFound
from anyy.conversation.limits import MB
from anyy.profile.paths import ProfilePaths
from anyy.ui.text import harmless

if TYPE_CHECKING:
    from anyy.store.backup.archive import Manifest


@click.group("backup")
def command() -> None:
    """Save a profile in one file, or bring it back."""


@command.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--with-keys", is_flag=True, help="Include `.env` and the keys in `config.toml`.")
@click.option("--force", is_flag=True, help="Overwrite FILE.")
@click.pass_obj
def create(paths: ProfilePaths, file: Path, with_keys: bool, force: bool) -> None:
    """Write settings, roles, memory, skills and history to a ZIP file. The gateway may run."""
    from anyy.store.backup import creating

    if not paths.root.exists():
        raise NotFound(f"There is no profile at {paths.root}. Check --profile and ANYY_HOME.")
    if not file.parent.is_dir():
        raise NotFound(f"There is no folder {file.parent}. Create it, or choose another.")
    if file.resolve().is_relative_to(paths.root.resolve()):
        raise Conflict(f"{file} is inside the profile. Keep the backup somewhere else.")
    if file.exists() and not (force and file.is_file()):
        raise Conflict(f"{file} exists. Choose another name, or overwrite a file with --force.")
    with _progress() as progress:
        manifest = creating.create(paths, file, with_keys=with_keys, progress=progress)
    _say(f"Saved {_count(manifest)} to {file} ({max(file.stat().st_size / MB, 0.1):,.1f} MB).")
    if with_keys:
        _say("It holds your keys, unencrypted. Keep it private.")
    _name_gaps(manifest, "Add --with-keys to include them.")


@command.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace the profile's data without asking.")
@click.pass_obj
def restore(paths: ProfilePaths, file: Path, force: bool) -> None:
    """Check a backup, then put it in place. What it replaces is kept aside.

    Stop the gateway first. If the profile's history is damaged, only that is replaced.
    """
    from anyy.store.backup import restoring

    def confirm(names: list[str]) -> None:
        holds = f"Profile {paths.name} already holds {', '.join(names)}."
        question = f"{holds} Move that aside and restore?"
        if not (sys.stdin.isatty() and click.confirm(question, err=True)):
            raise Conflict(
                f"{holds} Nothing was changed. Add --force to move that aside, or restore into "
                "a new profile with `anyy --profile NAME backup restore FILE`."
            )

    with _progress() as progress:
        done = restoring.restore(paths, file, force=force, confirm=confirm, progress=progress)
    _say(f"Restored {_count(done.manifest)} as of {printing.moment(done.manifest.created_at)}.")
    if done.kept:
        _say(f"Only the history was damaged, so these stay as they were: {', '.join(done.kept)}.")
    if done.aside:
        _say(f"What was replaced is in {done.aside}. Delete that once you are sure.")
    _name_gaps(done.manifest, "Set again any that this profile lacks.")
    _say("Unfinished work is held until you continue its session.")
    _say(f"Any schedules are paused. See `{paths.command('schedule list')}` to resume them.")


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal, and elsewhere a line for each step."""
    from tqdm import tqdm

    current, bar = "", tqdm(disable=True)

    def show(step: str, done: int, total: int) -> None:
        nonlocal current, bar
        if step != current:
            bar.close()
            current, look = step, None if total else "{desc}…"
            bar = tqdm(
                desc=step,
                total=total,
                bar_format=look,
                unit="B",
                unit_scale=True,
                leave=False,
                disable=None,
            )
            if bar.disable:
                click.echo(f"{step}…", err=True)
        bar.update(done - bar.n)

    try:
        yield show
    finally:
        bar.close()


def _count(manifest: "Manifest") -> str:
    return f"{manifest.sessions:,} session{'' if manifest.sessions == 1 else 's'}"


def _name_gaps(manifest: "Manifest", advice: str) -> None:
    if manifest.keys_left_out:
        _say(f"Keys were left out: {', '.join(manifest.keys_left_out)}. {advice}")
    for name in manifest.missing:
        _say(f"The profile had lost {name}, so the backup lacks it.")


def _say(text: str) -> None:
    click.echo(harmless(text))
