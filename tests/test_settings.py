import pytest

from vaultkit import VaultError
from vaultkit.config import Obsidian, Settings
from vaultkit.config.reading import read_settings


def read(text):
    return read_settings(text.encode(), Obsidian())


@pytest.mark.parametrize(
    "text", ["", "format: 1", "\ufeffformat: '1'\r\nrules:\r\nfolders:\r\n", "# only this"]
)
def test_every_key_is_optional(text):
    assert read(text) == Settings()


def test_values_count_as_people_type_them():
    settings = read("Hook: Warn\ntrusted_agents: a, b\nrules: {uncited: off}\nfolders: {atlas: ./Wiki/}")
    assert (settings.hook, settings.trusted_agents) == ("warn", ("a", "b"))
    assert settings.tier("Wiki/x.md") == "durable"
    assert settings.severity("uncited", "Wiki/x.md") == "off"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hook: maybe", "vault.yaml:1: hook should be one of: refuse, warn"),
        ("format: 2\nnovelty: 1", "format should be 1; a newer format needs a newer vaultkit"),
        ("format: 1\nnamng: slug", "vault.yaml:2: namng is not a setting; did you mean naming?"),
        ("rules: {uncited: loud}", "rules.uncited should be one of: error, warning, off"),
        ("rules: {secret: off}", "rules.secret cannot be set"),
        ("folder_rules: {a: {secret: warning}}", "folder_rules.a.secret cannot be set"),
        ("folders: {atlas: ../out}", "folders.atlas should be a visible folder inside the vault"),
        ("folders: {atlas: .git}", "folders.atlas should be a visible folder inside the vault"),
        ("folders: {intake: private}", "should keep intake outside private/"),
        ("folders: {intake: atlas}", "a folder of its own"),
        ("folders: {private: x}", "folders.private is not a setting"),
        ("adopted: {Notes: {type: thing}}", "adopted.Notes.type should be one of: concept"),
        ("hook: warn\nhook: refuse", "vault.yaml:2: hook is given twice"),
        ("health: {fail_percent: 101}", "health.fail_percent should be a whole number from 0 to 100"),
        ("health: {intake_day: 9}", "did you mean intake_days?"),
        ("half_lives: {person: 0}", "half_lives.person should be a whole number from 1 to"),
        ("- a", "the file should be a mapping"),
        ("a: [", "invalid YAML"),
        ("[" * 5000, "vault.yaml"),
    ],
)
def test_a_wrong_file_names_the_key_and_what_it_should_be(text, message):
    with pytest.raises(VaultError) as raised:
        read(text)
    assert message in str(raised.value)


def test_thresholds_and_half_lives_are_laid_over_the_usual_ones():
    settings = read("health: {Verified_Days: '30'}\nhalf_lives: {Person: 10, vessel: 20}")
    assert settings.health == Settings().health._replace(verified_days=30)
    assert settings.half_lives == {**Settings().half_lives, "person": 10, "vessel": 20}


def test_the_deepest_folder_decides_a_severity():
    settings = read(
        "adopted: {Notes: {type: concept}}\nrules: {broken-link: error}\n"
        "folder_rules: {Notes/a: {uncited: error}, Notes/a/b: {uncited: off}}"
    )
    assert [settings.severity("uncited", f"Notes/{path}.md") for path in ("x", "a/x", "a/b/x")] == [
        "warning",
        "error",
        "off",
    ]
    assert settings.severity("broken-link", "x.md") == settings.severity("secret", "Notes/x.md") == "error"
