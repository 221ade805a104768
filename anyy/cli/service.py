"""The gateway as a service of the user's: a systemd unit, or a launchd agent on macOS."""

import hashlib
import os
import plistlib
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path

from anyy.client import Client, NoGateway, launch
from anyy.conversation.errors import Failed
from anyy.profile import files, key_file
from anyy.profile.paths import ProfilePaths
from anyy.profile.profile import Profile

INHERITED = ("PATH", "LANG", "TZ", "PYTHONPATH", "HF_HOME")  # never a key: the file is not secret
START_TIMEOUT_S = 20

UNIT = """\
[Unit]
Description=anyy gateway
StartLimitIntervalSec=60
StartLimitBurst=5

[Service]
ExecStart={command}
Environment={environment}
StandardOutput=null
StandardError=append:{log}
Restart=on-failure
RestartSec=2

[Install]
WantedBy=default.target
"""


class Service(ABC):
    file: Path

    def __init__(self, paths: ProfilePaths) -> None:
        self.paths = paths
        self.name = f"anyy-{paths.name}"
        # Two profiles must not share a service, and its name takes only ASCII.
        if paths.home != Path.home() / ".anyy" or not self.name.isascii():
            digest = hashlib.sha256(bytes(paths.root)).hexdigest()[:8]
            self.name = f"{self.name.encode('ascii', 'ignore').decode()}-{digest}"
        self.log = paths.logs / "start.log"
        self.environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
        self.environment |= {"ANYY_HOME": str(paths.home), "ANYY_PROFILE": paths.name}

    def install(self) -> None:
        """A gateway that runs is stopped only once the manager is known to answer."""
        self.paths.create()
        Profile(self.paths)  # broken settings would keep the service from starting
        self._check_manager()
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            files.write_durably(self.file, self._definition())
        except OSError as error:
            raise Failed(f"Cannot write {self.file}: {error.strerror}.") from None
        launch.stop(self.paths)
        self._start()

    def notes(self) -> list[str]:
        saved = Profile(self.paths).keys()
        keys = [name for name in os.environ if name.endswith(key_file.KEY_SUFFIXES)]
        unsaved = ", ".join(sorted(name for name in keys if name not in saved))
        advice = f"The service does not see this shell's {unsaved}. Put keys in {self.paths.keys}."
        return [advice] if unsaved else []

    @abstractmethod
    def uninstall(self) -> None: ...

    @abstractmethod
    def _check_manager(self) -> None: ...

    @abstractmethod
    def _definition(self) -> bytes: ...

    @abstractmethod
    def _start(self) -> None: ...


class Systemd(Service):
    def __init__(self, paths: ProfilePaths) -> None:
        super().__init__(paths)
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        self.file = config / "systemd" / "user" / f"{self.name}.service"

    def uninstall(self) -> None:
        _run("systemctl", "--user", "disable", "--now", self.file.name)
        self.file.unlink()
        _run("systemctl", "--user", "daemon-reload")

    def notes(self) -> list[str]:
        linger = "To keep it running while you are logged out, run `loginctl enable-linger`."
        return [*super().notes(), linger]

    def _check_manager(self) -> None:
        _run("systemctl", "--user", "daemon-reload")

    def _definition(self) -> bytes:
        variables = (f"{name}={value}" for name, value in self.environment.items())
        unit = UNIT.format(
            command=" ".join(map(_quoted, launch.COMMAND)),
            environment=" ".join(map(_quoted, variables)),
            log=self.log,
        )
        return os.fsencode(unit.replace("%", "%%"))

    def _start(self) -> None:
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", self.file.name)
        _run("systemctl", "--user", "restart", self.file.name)


class Launchd(Service):
    def __init__(self, paths: ProfilePaths) -> None:
        super().__init__(paths)
        self.file = Path.home() / "Library" / "LaunchAgents" / f"{self.name}.plist"
        self._domain = f"gui/{os.getuid()}"

    def uninstall(self) -> None:
        self._unload()
        self.file.unlink()

    def _check_manager(self) -> None:
        _run("launchctl", "print", self._domain)

    def _definition(self) -> bytes:
        return plistlib.dumps(
            {
                "Label": self.name,
                "ProgramArguments": launch.COMMAND,
                "EnvironmentVariables": self.environment,
                "StandardErrorPath": str(self.log),
                "RunAtLoad": True,
                "KeepAlive": {"SuccessfulExit": False},
            }
        )

    def _start(self) -> None:
        self._unload()
        _run("launchctl", "bootstrap", self._domain, str(self.file))

    def _unload(self) -> None:
        with suppress(Failed):  # it was not loaded
            _run("launchctl", "bootout", f"{self._domain}/{self.name}")


def for_this_machine(paths: ProfilePaths) -> Service:
    return Launchd(paths) if sys.platform == "darwin" else Systemd(paths)


def connect_when_up(paths: ProfilePaths) -> Client:
    deadline = time.monotonic() + START_TIMEOUT_S
    while time.monotonic() < deadline:
        with suppress(NoGateway):
            return Client(paths)
        time.sleep(launch.POLL_S)
    raise Failed(f"The service did not start within {START_TIMEOUT_S} s. See {paths.logs}.")


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _run(*command: str) -> None:
    try:
        subprocess.run(command, check=True, capture_output=True, text=True, errors="replace")
    except (OSError, subprocess.CalledProcessError) as error:
        cause = error.strerror if isinstance(error, OSError) else error.stderr.strip(" \n.")
        raise Failed(
            f"`{' '.join(command)}` failed: {cause}. Without a service manager, use "
            "`anyy gateway start`, or have your own supervisor run `anyy gateway run`."
        ) from None
