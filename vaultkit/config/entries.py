"""Typed access to a YAML settings file, with errors that name the line and the expected value."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple, NoReturn

import yaml

from vaultkit.errors import ConfigError, VaultError

MAX_BYTES = 256 * 1024


class ConfigValue(NamedTuple):
    """A value in a settings file, with its position. Scalars are read as text, so `off` is a word.

    An empty one reads as its `usual` value, if that is given, and as false, no items or no keys.
    """

    file: str
    name: str
    node: yaml.Node | None

    @classmethod
    @lru_cache(maxsize=8)  # one look-up asks four times what the machine's config says
    def of(cls, file: str, data: bytes) -> "ConfigValue":
        """Parse a settings file, and return its top-level value."""
        if len(data) > MAX_BYTES:
            raise VaultError(f"{file} is over {MAX_BYTES // 1024} KB; shorten it")
        try:
            return cls(file, "", yaml.compose(data, Loader=yaml.SafeLoader))
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise ConfigError(file, line, f"invalid YAML: {error.problem}; correct that line") from None
        except (yaml.YAMLError, RecursionError):
            raise VaultError(f"{file} is not readable YAML; save it as plain UTF-8 text") from None

    def fail(self, should: str) -> NoReturn:
        """Raise an error that names this value's file, line and key."""
        line = self.node.start_mark.line + 1 if self.node else 1
        raise ConfigError(self.file, line, f"{self.name or 'the file'} {should}")

    def require_format(self, number: int) -> None:
        """Check the `format` number. Call it first, since a newer format may have unknown keys."""
        if (version := dict(self.items()).get("format")) and version.text() != str(number):
            version.fail(f"should be {number}; a newer format needs a newer vaultkit")

    @property
    def empty(self) -> bool:
        return self.node is None or self.node.tag.endswith(":null")

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    @property
    def _scalar(self) -> str:
        return str(self.node.value).strip() if isinstance(self.node, yaml.ScalarNode) else ""

    def text(self, usual: str | None = None) -> str:
        if self.empty and usual is not None:
            return usual
        if self.empty or not self._scalar:
            self.fail("should be a word or name")
        return self._scalar

    def matching(self, pattern: str, should: str) -> str:
        if not re.fullmatch(pattern, self.text()):
            self.fail(f"should be {should}")
        return self.text()

    def choice(self, options: Collection[str], usual: str = "") -> str:
        word = usual if self.empty else self._scalar.lower()
        if word not in options:
            self.fail(f"should be one of: {', '.join(options)}")
        return word

    def flag(self) -> bool:
        return self.choice(("true", "false", "yes", "no"), "no") in ("true", "yes")

    def number(self, least: int, most: int) -> int:
        text = self._scalar
        if not (text.isdecimal() and len(text) < 19 and least <= int(text) <= most):
            self.fail(f"should be a whole number from {least} to {most}")
        return int(text)

    def each(self) -> list["ConfigValue"]:
        """Return a list's non-empty items. A single value is a list of one."""
        nodes = self.node.value if isinstance(self.node, yaml.SequenceNode) else [self.node]
        return [item for node in nodes if not (item := self._replace(node=node)).empty]

    def texts(self) -> tuple[str, ...]:
        """Return a list of names, also when typed as `a, b`."""
        if self.is_mapping:
            self.fail("should be a list of names")
        items = [item.text() for item in self.each()]
        if not isinstance(self.node, yaml.SequenceNode):  # in a real list, a comma is part of a name
            items = [name for item in items for name in item.split(",")]
        return tuple(name.strip() for name in items if name.strip())

    def folder(self, text: str | None = None) -> str:
        """Validate and return a folder in the vault: `text` if given, or else the value."""
        path = (text or self.text()).replace("\\", "/").removeprefix("./").rstrip("/")
        if any(not part or part.startswith(".") for part in path.split("/")):
            self.fail("should be a visible folder inside the vault, such as Notes/People")
        return path

    def section(self, known: Collection[str]) -> "ConfigSection":
        return ConfigSection(self, known)

    def items(
        self, known: Collection[str] = (), *, empty: bool = False
    ) -> Iterator[tuple[str, "ConfigValue"]]:
        """Yield a mapping's non-empty entries, or all with `empty`. With `known`, refuse other keys."""
        if self.empty:
            return
        if not isinstance(self.node, yaml.MappingNode):
            self.fail("should be a mapping of `key: value` lines")
        seen = set()
        for key_node, node in self.node.value:
            written = self._replace(node=key_node).text()
            key = written.lower() if known else written
            shown = "(a URL)" if "://" in written else written  # it may hold a password
            name = f"{self.name}.{shown}".removeprefix(".")
            if key in seen:
                ConfigValue(self.file, name, key_node).fail("is given twice; keep one")
            if known and key not in known:
                from difflib import get_close_matches

                near = get_close_matches(key, list(known), 1)
                hint = f"did you mean {near[0]}?" if near else f"use one of: {', '.join(known)}"
                ConfigValue(self.file, name, key_node).fail(f"is not a setting; {hint}")
            seen.add(key)
            if not (entry := ConfigValue(self.file, name, node)).empty or empty:
                yield key, entry


class ConfigSection(dict[str, ConfigValue]):
    """A mapping with fixed keys. A key without a value is not `in` it, and gives an empty value."""

    def __init__(self, entry: ConfigValue, known: Collection[str]) -> None:
        super().__init__(entry.items(known))
        self._entry = entry

    def __missing__(self, key: str) -> ConfigValue:
        return ConfigValue(self._entry.file, f"{self._entry.name}.{key}".removeprefix("."), None)
