"""Parsing and validating vault.yaml."""

import unicodedata
from collections.abc import Collection
from functools import lru_cache

from vaultkit.config import (
    FORMAT,
    HALF_LIVES,
    MOST_DAYS,
    PRIVATE_FOLDER,
    RULES,
    SCHEMAS,
    SETTINGS_FILE,
    Adopted,
    Folders,
    Health,
    Obsidian,
    RelationWords,
    Schema,
    Settings,
)
from vaultkit.config.entries import ConfigValue


@lru_cache(maxsize=4)  # an open vault reads the file again for every answer
def read_settings(data: bytes, obsidian: Obsidian) -> Settings:
    """Parse the bytes of a vault.yaml into settings."""
    top = ConfigValue.of(SETTINGS_FILE, data)
    top.require_format(FORMAT)
    given = top.section(["format", *(key for key in Settings._fields if key != "obsidian")])
    usual = Settings()
    types = {name.lower(): folder.folder() for name, folder in given["types"].items()} or usual.types
    half_lives = {kind.lower(): days.number(1, MOST_DAYS) for kind, days in given["half_lives"].items()}
    return Settings(
        folders=_folders(given["folders"]),
        types=types,
        naming=given["naming"].choice(("slug", "title"), usual.naming),
        hook=given["hook"].choice(("refuse", "warn", "always"), usual.hook),
        trusted_agents=given["trusted_agents"].texts() if "trusted_agents" in given else usual.trusted_agents,
        schemas=SCHEMAS | {tier: _schema(tier, own) for tier, own in given["schemas"].items(SCHEMAS)},
        rules=_rules(given["rules"]),
        folder_rules={rules.folder(name): _rules(rules) for name, rules in given["folder_rules"].items()},
        adopted={how.folder(name): _adopted(how, types) for name, how in given["adopted"].items()},
        adopted_where={where: _adopted(how, types) for where, how in given["adopted_where"].items()},
        health=_health(given["health"]),
        half_lives=HALF_LIVES | half_lives,
        relations=_relations(given["relations"]),
        obsidian=obsidian,
    )


def _folders(entry: ConfigValue) -> Folders:
    folders = Folders(**{name: folder.folder() for name, folder in entry.items(Folders._fields)})
    if len({unicodedata.normalize("NFC", folder).lower() for folder in folders}) < len(folders):
        entry.fail("should give each purpose a folder of its own")
    if folders.intake.split("/")[0].lower() == PRIVATE_FOLDER:
        entry.fail(f"should keep intake outside {PRIVATE_FOLDER}/, since triage moves pages out of it")
    return folders


def _health(entry: ConfigValue) -> Health:
    def bounds(key: str) -> tuple[int, int]:
        return (0, 100) if key.endswith("_percent") else (1, MOST_DAYS)

    return Health(**{key: value.number(*bounds(key)) for key, value in entry.items(Health._fields)})


def _relations(entry: ConfigValue) -> dict[str, RelationWords]:
    """Read a list of names, or each name with its verbs, or with all its words."""
    if not entry.is_mapping:
        return dict.fromkeys(entry.texts(), RelationWords())
    return {name: _relation_words(words) for name, words in entry.items(empty=True)}


def _relation_words(entry: ConfigValue) -> RelationWords:
    if not entry.is_mapping:
        return RelationWords(entry.texts())
    given = entry.section(RelationWords._fields)
    exclusive = given["exclusive"].flag() if "exclusive" in given else None
    return RelationWords(given["verbs"].texts(), given["roles"].texts(), given["inverse"].texts(), exclusive)


def _rules(entry: ConfigValue) -> dict[str, str]:
    rules = entry.section(RULES)
    if "secret" in rules:
        rules["secret"].fail("cannot be set: a secret is always an error; remove this line")
    return {rule: severity.choice(("error", "warning", "off")) for rule, severity in rules.items()}


def _schema(tier: str, entry: ConfigValue) -> Schema:
    given, usual = entry.section(Schema._fields), SCHEMAS[tier]
    values = given["values"].items()
    return Schema(
        required=given["required"].texts() if "required" in given else usual.required,
        values={**usual.values, **{key: tuple(map(str.lower, words.texts())) for key, words in values}},
    )


def _adopted(entry: ConfigValue, types: Collection[str]) -> Adopted:
    given = entry.section(Adopted._fields)
    if "type" not in given:
        entry.fail(f"should have a type: one of {', '.join(types)}")
    return Adopted(given["type"].choice(types), given["backlinks"].flag())
