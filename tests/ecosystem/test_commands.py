import json
import os
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from anyy.cli.main import cli
from anyy.profile import mcp_variables
from anyy.profile.profile import Profile
from tests.ecosystem import mcp_server

SERVERS = {
    "local": {
        "command": "serve",
        "args": ["--api-key", "hush-1", "--token=hush-2", "postgres://me:hush-3@host/db", "-v"],
        "env": {"GITHUB_TOKEN": "hush-4'$x\\\\n", "LEVEL": "verbose", "KEY_FILE": "/etc/a.pem"},
    },
    "remote": {
        "url": "http://127.0.0.1:1/mcp?page=2&apiKey=hush-5",
        "headers": {"Authorization": "Bearer hush-6"},
    },
}


def mcp(*arguments, **options):
    return CliRunner().invoke(cli, ["mcp", *arguments], catch_exceptions=False, **options)


def test_json_is_imported_with_its_secrets_in_the_env_file(profile):
    text = "\ufeff" + json.dumps({"mcpServers": SERVERS}, indent=2).replace("\n", "\r\n")
    added = mcp("add", "--json", "-", input=text.encode())
    assert added.exit_code == 0
    assert "hush" not in profile.paths.config.read_text() + added.output + mcp("list").output

    saved = Profile(profile.paths)
    assert sorted(value[:4] for value in saved.keys().values()) == ["hush"] * 6
    for name, given in SERVERS.items():
        server = mcp_variables.expand(saved.settings.mcp[name], saved.key)
        assert json.loads(json.dumps({key: getattr(server, key) for key in given})) == given


def test_a_server_is_added_tried_and_removed(anyy):
    before = anyy.paths.config.read_text()
    adding = "add", "peer", "--", sys.executable, "-S", mcp_server.__file__, "log", "one", "two"
    assert mcp(*adding).exit_code == 0
    assert "already" in mcp(*adding).output
    assert mcp("list").output.splitlines()[1].split()[:2] == ["peer", "2"]
    assert mcp("remove", "peer").exit_code == 0
    assert anyy.rpc("mcp.list") == {"servers": []}
    assert anyy.paths.config.read_text().startswith(before.strip())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"mcpServers": {},}', "not valid JSON"),
        ("{}", "has no servers"),
        ("absent.json", "Cannot read absent.json"),
        ('{"command": "x"}', "Give a NAME"),
        ('{"a": {"command": "x"}, "b": {"args": ["x"]}}', "`command` or `url`"),
        ('{"a": {"type": "sse", "url": "x"}}', "SSE"),
    ],
)
def test_bad_json_is_refused_and_changes_nothing(profile, text, cause):
    before = profile.paths.config.read_text()
    refused = mcp("add", "--json", text)
    assert refused.exit_code == 1 and cause in refused.output
    assert profile.paths.config.read_text() == before


COMPLETE = {
    "bash": 'eval "$(anyy completion bash)"; COMP_WORDS=(anyy --resume ""); COMP_CWORD=2;'
    '_anyy_completion anyy; echo "${COMPREPLY[@]}"',
    "zsh": "compdef() {}; _describe() { print -l -- ${(P)${@[3]}} };"
    'eval "$(anyy completion zsh)"; words=(anyy --resume ""); CURRENT=3; _anyy_completion',
    "fish": "anyy completion fish | source; complete -C 'anyy --resume '",
}


@pytest.mark.parametrize("shell", COMPLETE)
def test_a_shell_completes_session_ids(anyy, tmp_path, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    session = anyy.session(title="Plans, big: $(ones)")
    (tmp_path / "anyy").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m anyy "$@"\n')
    (tmp_path / "anyy").chmod(0o700)
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "HOME": str(tmp_path)}
    done = subprocess.run([shell, "-c", COMPLETE[shell]], env=env, capture_output=True, text=True)
    assert done.stdout.startswith(session.id), done.stderr
