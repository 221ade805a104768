"""The service managers are stand-ins that start what the installed file says."""

import json
import os
import plistlib
import sys

import pytest
from click.testing import CliRunner

from anyy.cli import service
from anyy.cli.main import cli
from anyy.client.wire import find_gateway
from anyy.profile import lock

STAND_IN = """\
import json, os, pathlib, plistlib, re, shlex, subprocess, sys

home, words = pathlib.Path.home(), sys.argv[1:]
with open(home / "calls", "a") as calls:
    print(json.dumps(words), file=calls)
if "restart" in words:
    unit = (home / ".config/systemd/user" / words[-1]).read_text()
    assert "%" not in unit.replace("%%", "")
    fields = dict(re.findall(r"(?m)^(\\w+)=(.*)", unit.replace("%%", "%")))
    command = shlex.split(fields["ExecStart"])
    environment = dict(each.split("=", 1) for each in shlex.split(fields["Environment"]))
elif "bootstrap" in words:
    agent = plistlib.loads(pathlib.Path(words[-1]).read_bytes())
    command, environment = agent["ProgramArguments"], agent["EnvironmentVariables"]
else:
    sys.exit()
quiet = subprocess.DEVNULL
subprocess.Popen(command, env=environment | {"HOME": str(home)}, stdout=quiet, stderr=quiet)
"""


@pytest.fixture
def scratch_home(tmp_path, monkeypatch, scratch_home):
    awkward = tmp_path / 'my 100% "own" $home'
    monkeypatch.setenv("ANYY_HOME", str(awkward))
    return awkward


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    for name in ("systemctl", "launchctl"):
        (tmp_path / "bin" / name).write_text(f"#!{sys.executable}\n{STAND_IN}")
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setattr(service, "for_this_machine", service.Systemd)
    return tmp_path


def gateway(word):
    return CliRunner().invoke(cli, ["gateway", word], catch_exceptions=False)


def last_calls(home, count):
    return [json.loads(line) for line in (home / "calls").read_text().splitlines()[-count:]]


def test_a_systemd_unit_takes_over_from_a_running_gateway(profile, home, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "very-secret")
    old_pid = profile.start_process().client.address.pid
    installed = gateway("install")
    (unit,) = home.glob(".config/systemd/user/anyy-default-*.service")

    assert installed.exit_code == 0 and "SOME_API_KEY" in installed.output
    assert find_gateway(profile.paths).pid != old_pid
    assert ["--user", "enable", unit.name] in last_calls(home, 2)
    assert "very-secret" not in unit.read_text()

    assert gateway("uninstall").exit_code == 0 and not unit.exists()
    assert last_calls(home, 2)[0] == ["--user", "disable", "--now", unit.name]
    assert gateway("uninstall").output == "No service was installed.\n"


def test_a_launchd_agent_is_loaded_and_unloaded(profile, home, monkeypatch):
    monkeypatch.setattr(service, "for_this_machine", service.Launchd)
    assert "is running" in gateway("install").output
    (file,) = home.glob("Library/LaunchAgents/*.plist")
    label = plistlib.loads(file.read_bytes())["Label"]

    assert gateway("uninstall").exit_code == 0 and not file.exists()
    assert last_calls(home, 1) == [["bootout", f"gui/{os.getuid()}/{label}"]]


@pytest.mark.parametrize(
    ("script", "cause"),
    [(None, "No such file"), ("#!/bin/sh\necho No bus. >&2; exit 1", "No bus")],
)
def test_without_a_manager_nothing_is_written_or_stopped(anyy, home, script, cause):
    systemctl = home / "bin" / "systemctl"
    systemctl.write_text(script) if script else systemctl.unlink()
    refused = gateway("install")

    assert refused.exit_code == 1 and cause in refused.output
    assert lock.is_held(anyy.paths) and not (home / ".config").exists()
