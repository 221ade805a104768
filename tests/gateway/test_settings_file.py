import pytest

from anyy.conversation.errors import Invalid
from anyy.profile.profile import Profile

CLEAN = 'effort = "low"\n[retry]\nmax_retries = 1\n'


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{CLEAN}",
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n  "),
        CLEAN.title(),
        CLEAN.upper(),
    ],
)
def test_settings_as_people_save_them_mean_the_same(profile, text):
    profile.paths.config.write_bytes(text.encode())
    settings = Profile(profile.paths).settings
    assert (settings.effort, settings.retry.max_retries) == ("low", 1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('model = "a/b"\nmodel = "c/d"', "line 2"),
        ("\n\nmodel = “a/b”", "line 3"),
        ("[providers.a]\n[providers.b]\nbaseurl = 'x'", "line 3.*`base_url`"),
        ("[retry]\nenabled = true\n[transport]\nenabled = true", "line 4"),
        ("[retry]\n# max_retries = 1\nmax_retries = -1", "line 3.*>= 0"),
        ("[providers.a]\ncontext_window = 'big'", "line 2.*context_window"),
        ("effort = 'max'", "off, high|high, low|low, medium"),
        ("model = 'a/b'\nModel = 'c/d'", "twice"),
        ("a = " + "[" * 5_000, "not valid TOML"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_setting_names_its_line(profile, text, words):
    profile.paths.config.write_text(text)
    with pytest.raises(Invalid, match=words):
        Profile(profile.paths)


def test_keys_as_people_save_them_are_found(profile):
    profile.paths.keys.write_bytes('\ufeffexport A="one" \r\n\r\n# note\r\nB = t$wo\r\n'.encode())
    assert Profile(profile.paths).keys() == {"A": "one", "B": "t$wo"}


@pytest.mark.parametrize("line", ['B="secret', "B: secret", "set B=secret", "B=“secret”", "secret"])
def test_a_broken_key_is_reported_unquoted_and_its_last_good_value_stays(profile, line):
    profile.paths.keys.write_text("B=old\n")
    read = Profile(profile.paths)
    read.keys()
    profile.paths.keys.write_text(f"a=one\n\n{line}\n")
    assert (read.key("A"), read.key("B")) == ("one", "old")
    assert "line 3" in read.problems["keys"] and "secret" not in read.problems["keys"].split(",")[1]
