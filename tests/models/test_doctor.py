"""`anyy doctor` finds each fault, and names its fix."""

import shutil

import apsw
import pytest
from click.testing import CliRunner

from anyy.cli.main import cli


def doctor():
    done = CliRunner().invoke(cli, ["doctor"], catch_exceptions=False)
    faults = [line for line in done.output.splitlines() if line.startswith("FAULT")]
    assert done.exit_code == bool(faults)
    return done.output, faults


@pytest.fixture
def used(anyy, model):
    model.echo()
    session = anyy.session()
    note = {"name": "a.txt", "media_type": "text/plain", "data": "aGk="}
    session.wait(session.submit("hi", attachments=[note]))
    return anyy


def test_a_sound_profile(used):
    done = used.run("doctor")
    assert done.returncode == 0, done.stdout + done.stderr
    topics = ["settings", "permissions", "database", "gateway", "model"]
    assert [line.split()[:2] for line in done.stdout.splitlines()] == [["ok", t] for t in topics]


def test_a_new_profile_is_not_created(scratch_home):
    output, faults = doctor()
    assert "anyy setup" in output and not faults and not scratch_home.exists()


def damage(anyy):
    with anyy.paths.database.open("r+b") as file:
        file.seek(8192)
        file.write(b"\xff" * 8192)


def make_newer(anyy):
    db = apsw.Connection(str(anyy.paths.database))
    db.execute("INSERT INTO migrations VALUES ('999_future')")
    db.close()


def reject_keys(anyy):
    anyy.model.script = lambda call: call.fail(401)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda anyy: anyy.configure("efort = 'low'"), "line 2: Unknown key `efort`"),
        (lambda anyy: anyy.configure("[providers.half]"), "needs a `base_url`"),
        (lambda anyy: anyy.configure("[virtual_models.v]\nmodels = ['tset/m']"), "mean `test`"),
        (lambda anyy: anyy.paths.root.chmod(0o755), "chmod 700"),
        (lambda anyy: anyy.paths.keys.touch() or anyy.paths.keys.chmod(0o644), "chmod 600"),
        (damage, "anyy backup restore"),
        (lambda anyy: anyy.paths.database.write_bytes(b""), "anyy backup restore"),
        (make_newer, "Upgrade anyy"),
        (lambda anyy: shutil.rmtree(anyy.paths.objects), "1 of 1 attachments"),
        (reject_keys, "Set `api_key_env`"),
    ],
)
def test_faults(used, spoil, words):
    used.stop()
    spoil(used)
    before = used.paths.database.read_bytes()
    output, faults = doctor()
    assert len(faults) == 1 and words in faults[0], output
    assert used.paths.database.read_bytes() == before


def test_a_gateway_of_another_version(profile, model, monkeypatch):
    model.echo()
    profile.start_process()
    monkeypatch.setattr("anyy.cli.checkup.__version__", "99")
    (fault,) = doctor()[1]
    assert "this is 99" in fault and "anyy gateway stop" in fault
