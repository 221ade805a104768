"""What `anyy doctor` looks at. Each fault comes with its fix."""

import asyncio
import os
import shlex
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from anyy import __version__
from anyy.client import Client, NoGateway
from anyy.client.wire import Call
from anyy.conversation.errors import AnyyError
from anyy.conversation.limits import MB
from anyy.conversation.replies import ModelError
from anyy.models import providers, trial
from anyy.models.local import weights
from anyy.profile import lock
from anyy.profile.paths import ProfilePaths
from anyy.profile.profile import Profile

MIN_FREE_BYTES = 100 * MB
GATEWAY_PATIENCE_S = 20
MODEL_PATIENCE_S = 90

CheckDatabase = Callable[[Path, Path], int]


class Finding(NamedTuple):
    mark: Literal["ok", "note", "FAULT"]
    text: str


def findings(paths: ProfilePaths, check_database: CheckDatabase) -> Iterator[tuple[str, Finding]]:
    checks = {
        "settings": _settings(paths),
        "permissions": _permissions(paths),
        "database": _database(paths, check_database),
        "gateway": _gateway(paths),
        "model": _model(paths),
    }
    for topic, check in checks.items():
        try:
            for finding in check:
                yield topic, finding
        except AnyyError as error:
            yield topic, Finding("FAULT", str(error))
        except OSError as error:
            yield topic, Finding("FAULT", f"{error}. Check that file and its permissions.")


def _settings(paths: ProfilePaths) -> Iterator[Finding]:
    profile = Profile(paths)
    profile.keys()
    settings, faults = profile.settings, list(profile.problems.values())
    for name in settings.providers:
        try:
            providers.find(name.lower(), profile)
        except AnyyError as error:
            faults.append(str(error))
    for name, virtual in settings.virtual_models.items():
        for model in virtual.models:
            try:
                providers.find(providers.split(model)[0], profile)
            except AnyyError as error:
                faults.append(f"In the virtual model {name}: {error}")
    yield from (Finding("FAULT", text) for text in faults)
    if not faults:
        exists = paths.config.exists()
        yield Finding("ok", str(paths.config) if exists else "None yet, so the defaults apply.")


def _permissions(paths: ProfilePaths) -> Iterator[Finding]:
    if not paths.root.exists():
        yield Finding("ok", f"{paths.root} is made on first use.")
        return
    faults = []
    for path, mode in {paths.root: "700", paths.keys: "600", paths.address: "600"}.items():
        if path.exists() and path.stat().st_mode & 0o077:
            faults.append(f"Others can read {path}. Run `chmod {mode} {shlex.quote(str(path))}`.")
    for path in (paths.root, paths.database, paths.objects, paths.logs):
        if path.exists() and not os.access(path, os.R_OK | os.W_OK):
            faults.append(f"You cannot write {path}. Make it yours with `chown` and `chmod u+rw`.")
    if (free := shutil.disk_usage(paths.root).free) < MIN_FREE_BYTES:
        faults.append(f"The disk of {paths.root} has {free // MB} MB left. Free some space.")
    yield from (Finding("FAULT", text) for text in faults)
    if not faults:
        yield Finding("ok", f"Only you can read {paths.root}.")


def _database(paths: ProfilePaths, check: CheckDatabase) -> Iterator[Finding]:
    if paths.database.exists():
        sessions = check(paths.database, paths.objects)
        yield Finding("ok", f"Sound, with {sessions:,} session{'s' * (sessions != 1)}.")
    else:
        yield Finding("ok", "None yet.")


def _gateway(paths: ProfilePaths) -> Iterator[Finding]:
    restart = f"Run `{paths.command('gateway stop')}`, then `{paths.command('gateway start')}`."
    if not lock.is_held(paths):
        yield Finding("note", f"Not running. `{paths.command('gateway start')}` starts it.")
        return
    try:
        with Client(paths) as client:
            status: Any = client.send(Call("gateway.status", {}), GATEWAY_PATIENCE_S)
            if status["version"] != __version__:
                versions = f"It is version {status['version']}, and this is {__version__}."
                yield Finding("FAULT", f"{versions} {restart}")
                return
            yield Finding("ok", f"Version {__version__} at {client.address.url}.")
            yield from (Finding("FAULT", problem) for problem in status["problems"])
    except (NoGateway, TimeoutError):
        yield Finding("FAULT", f"It runs but does not answer; see {paths.log}. {restart}")


def _model(paths: ProfilePaths) -> Iterator[Finding]:
    try:
        saved = Profile(paths).settings
    except AnyyError:
        yield Finding("note", "Not tried until the settings are mended.")
        return
    patience_s = min(saved.transport.idle_timeout_s, MODEL_PATIENCE_S)
    settings = replace(saved, transport=replace(saved.transport, idle_timeout_s=patience_s))
    profile, virtual = trial.Draft(paths, settings, {}), saved.virtual_models.get(saved.model)
    for name in virtual.models if virtual else [saved.model]:
        try:
            yield from _try(name, profile)
        except (AnyyError, ModelError) as error:
            yield Finding("FAULT", str(error))


def _try(name: str, profile: Profile) -> Iterator[Finding]:
    provider_name, model = providers.split(name)
    provider, paths = providers.find(provider_name, profile), profile.paths
    setup = paths.command("setup")
    if provider.is_embedded and not (paths.logs.exists() and weights.on_disk(model)):
        yield Finding("note", f"{name} is loaded on first use. `{setup}` chooses another model.")
        return
    outcome = asyncio.run(trial.call(profile, name, lambda _text: None))
    yield Finding("ok", outcome.summary)
    yield from (Finding("note", notice) for notice in outcome.notices)
    if provider.key and not profile.keys().get(str(provider.key_variable)):
        yield Finding(
            "note",
            f"{provider.key_variable} is set only in this shell, so a gateway started elsewhere "
            f"lacks it. `{setup} --model {shlex.quote(name)}` saves it.",
        )
