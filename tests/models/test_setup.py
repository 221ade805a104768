"""`anyy setup`, and the offer of it on first use."""

import subprocess
import sys
import tomllib

import click
import pytest
from click.testing import CliRunner
from dotenv import dotenv_values

from anyy.cli.main import cli
from anyy.cli.setup.offer import offer_setup
from anyy.profile.settings import STARTER_MODEL
from tests.models.streams import answer


@pytest.fixture(autouse=True)
def answering(model):
    def serve(call):
        if "sk-wrong" in str(call.headers):
            call.fail(401, {"error": {"message": "Unknown key sk-wrong"}})
        else:
            answer(call)

    model.script = serve


@pytest.fixture
def on_a_terminal(monkeypatch):
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda self: True)


def setup(*arguments, typed=None, command=cli):
    words = ["setup", *arguments] if command is cli else []
    return CliRunner().invoke(command, words, input=typed, catch_exceptions=False)


def saved(profile):
    return tomllib.loads(profile.paths.config.read_text())


def test_flags_alone_are_enough_and_a_running_gateway_follows(anyy, model):
    before = anyy.session()
    flags = [
        "--model",
        "work/a/b",
        "--base-url",
        model.url,
        "--api",
        "anthropic",
        "--effort",
        "low",
    ]
    done = anyy.run("setup", *flags, "--api-key-stdin", stdin="sk-secret\r\n")

    assert done.returncode == 0 and "work/a/b answered" in done.stdout, done.stderr
    assert "sk-secret" not in done.stdout + anyy.paths.config.read_text()
    assert anyy.paths.keys.stat().st_mode & 0o777 == 0o600
    session = anyy.session()
    assert session.wait(session.submit("hi"))["answer"] == "ok"
    assert [call.headers["x-api-key"] for call in model.calls] == ["sk-secret"] * 2
    assert (session.get()["effort"], before.get()["model"]) == ("low", "test/m")


@pytest.mark.parametrize(
    "text",
    [
        '# mine\nmodel = "a/b"  # for now\n\n[retry]\nmax_retries = 1\n',
        '\ufeff# mine\r\nModel = "a/b"  # for now\r\n[Providers.Work]\r\nBase_URL = "http://old"\r\n',
        '# mine\n[providers.x]\nbase_url = "http://x"  # for now\n[retry]\n[providers.y]\n',
        '# mine\nproviders = { work = { base_url = "http://old" } }  # for now',
        '# mine\nproviders = { x = { base_url = "http://x" } }  # for now',
        '# mine\nproviders.x.base_url = "http://x"  # for now\neffort = "low"\n',
        '# mine\nproviders.work.base_url = "http://old"  # for now\nproviders.work.tools = true\n',
        '# mine\n[providers.work]\nbase_url = "http://old"\n[retry]  # for now\n[providers.y]\n',
        '# mine\n[providers]  # for now\nx = { base_url = "http://x" }\n',
    ],
)
def test_comments_and_other_settings_stay(profile, model, text):
    profile.paths.config.write_bytes(text.encode())
    assert setup("--model", "work/m", "--base-url", model.url, "--api", "anthropic").exit_code == 0

    after = profile.paths.config.read_text()
    assert after.startswith("# mine") and "# for now" in after and "http://old" not in after
    assert ("http://x" in after) == ("http://x" in text)
    session = profile.start().session()
    assert session.wait(session.submit("hi"))["answer"] == "ok"
    assert model.calls[-1].path == "/v1/messages"


def test_a_failed_test_saves_nothing(profile, model):
    before = profile.paths.config.read_text()
    done = setup("--model", "w/m", "--base-url", model.url, "--api-key-stdin", typed="sk-wrong")
    assert done.exit_code == 1 and "Unknown key [key]" in done.output
    assert profile.paths.config.read_text() == before and not profile.paths.keys.exists()


def test_a_key_from_the_shell_is_saved_beside_the_others(profile, monkeypatch):
    profile.paths.keys.write_text("# mine\nexport GROQ_API_KEY=\nOTHER='a b'")
    monkeypatch.setenv("GROQ_API_KEY", "sk-shell")
    assert setup("--provider", "Groq", "--model", "m", "--no-test").exit_code == 0
    assert dotenv_values(profile.paths.keys) == {"GROQ_API_KEY": "sk-shell", "OTHER": "a b"}
    assert profile.paths.keys.read_text().startswith("# mine\n")
    assert (saved(profile)["model"], list(saved(profile)["providers"])) == ("groq/m", ["test"])


def test_keys_stay_with_the_host_that_they_were_given_for(profile, model):
    profile.paths.keys.write_text("GROQ_API_KEY=sk-home\nOLD=sk-old\n")
    profile.configure('[providers.groq]\nbase_url = "http://old.invalid"\napi_key_env = "OLD"')
    setup("--model", "groq/m", "--base-url", model.url)
    setup("--model", "groq/m", "--api-key-stdin", typed="sk-new")

    assert [call.headers["Authorization"] for call in model.calls] == [None, "Bearer sk-new"]
    assert dotenv_values(profile.paths.keys)["GROQ_API_KEY"] == "sk-home"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "give --model"),
        (["--model", "plain"], "PROVIDER/MODEL"),
        (["--model", "opnai/m"], "Did you mean `openai`"),
        (["--model", "openai/m"], "Set OPENAI_API_KEY"),
        (["--model", "a b/m", "--base-url", "http://x"], "cannot name a provider"),
        (["--model", "mine/m", "--base-url", "box:80"], "starts with http"),
        (["--model", "openai/m", "--api-key-stdin"], "no key"),
        (["--model", "test/m", "--api-key-env", "sk-a-key"], "the name of a variable"),
    ],
)
def test_bad_flags_are_explained(profile, arguments, words):
    done = setup(*arguments)
    assert done.exit_code and words in done.output


def test_the_dialogue(profile, model, on_a_terminal):
    model.pages["/v1/models"] = {"data": [{"id": f"size-{n}b"} for n in range(50)]}
    first_try = ["99", "other", "Work", model.url, "", "sk-wrong", "size-7b"]
    second_try = ["y", "", "", "sk-right", "SIZE 4", "3"]
    done = setup(typed="\n".join([*first_try, *second_try, ""]))

    assert done.exit_code == 0 and "and 30 more" in done.output, done.output
    assert "sk-right" not in done.output and "sk-wrong" not in done.output
    assert saved(profile)["model"] == "work/size-24b"
    assert dotenv_values(profile.paths.keys) == {"WORK_API_KEY": "sk-right"}


def offer(profile, typed):
    return setup(typed=typed, command=click.command()(lambda: offer_setup(profile.paths))).output


def test_setup_is_offered_once(profile, on_a_terminal):
    profile.paths.config.unlink()
    assert "Choose a model now?" in offer(profile, "n\n")
    assert saved(profile) == {"model": STARTER_MODEL}
    assert offer(profile, "") == ""


def test_the_offer_leads_to_setup(profile, model, on_a_terminal):
    profile.paths.config.unlink()
    offer(profile, f"\nvllm\n{model.url}\n\nmine\n")
    assert saved(profile)["model"] == "vllm/mine"


def test_nothing_is_offered_or_imported_without_a_terminal(profile):
    profile.paths.config.unlink()
    program = (
        "import sys; from anyy.cli.setup.offer import *; offer_setup(ProfilePaths());"
        "print({'aiohttp', 'msgspec', 'tomllib', 'dotenv'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "set()\n"


def test_a_key_is_not_added_to_a_file_that_would_swallow_it(profile):
    profile.paths.keys.write_text("A=1\n\nOTHER='unclosed\n")
    flags = ["--model", "openai/m", "--api-key-stdin", "--no-test"]
    done = profile.run("setup", *flags, stdin="new-key-123")
    assert done.returncode == 1 and "line 3" in done.stderr

    profile.paths.keys.write_text("A=1\n\nOPENAI_API_KEY=old\nB=2")
    profile.run("setup", *flags, stdin="new-key-123")
    assert profile.paths.keys.read_text() == "A=1\n\nOPENAI_API_KEY='new-key-123'\nB=2"
