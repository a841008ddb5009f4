"""Find resolvers in installed packages' entry points, which include the built-ins, and in YAML files."""

import re
from collections.abc import Iterable
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, get_args
from urllib.parse import urlsplit

from vaultkit.errors import VaultError
from vaultkit.markdown.secrets import redact
from vaultkit.resolvers.contract import ID, VAULT, WEB, Backend, Cost, Resolver

GROUP = "vaultkit.resolvers"


class Discovered:
    """The resolvers that were found, their backends, and the errors of plugins that failed to load."""

    def __init__(self) -> None:
        self.resolvers: dict[str, Resolver] = {}
        self.backends = {backend.name: backend for backend in (VAULT, WEB)}
        self.problems: dict[str, str] = {}

    def add(self, resolver: Resolver) -> None:
        parts = ("id", "backend", "input_schema", "output_schema")
        if not isinstance(resolver, Resolver) or not all(hasattr(resolver, part) for part in parts):
            raise VaultError(f"a resolver is an instance of vaultkit.sdk.Resolver with {', '.join(parts)}")
        if not re.fullmatch(ID, resolver.id):
            raise VaultError("a resolver's id is made of small letters, digits and '_'; correct it")
        if resolver.cost not in get_args(Cost):
            raise VaultError(f"the cost of {resolver.id} should be one of: {', '.join(get_args(Cost))}")
        if self.resolvers.get(resolver.id, resolver) is not resolver:
            raise VaultError(f"another resolver is already named {resolver.id}; rename this one")
        backend = resolver.backend
        if not isinstance(backend, Backend) or not re.fullmatch(r"[a-z][a-z0-9_-]*", backend.name):
            raise VaultError(f"the backend of {resolver.id} should be a Backend with a name in small letters")
        if self.backends.setdefault(backend.name, backend) != backend:
            raise VaultError(f"another service is already named {backend.name}; rename this one")
        self.resolvers[resolver.id] = resolver


def discover(folder: Path) -> Discovered:
    """Load all resolvers. A broken plugin affects no other, and none can replace a built-in."""
    found = Discovered()
    points = sorted(entry_points(group=GROUP), key=lambda point: not point.module.startswith("vaultkit."))
    files = sorted(file for file in folder.glob("[!.]*") if file.suffix.lower() in (".yaml", ".yml"))
    sources: list[EntryPoint | Path] = [*points, *files]
    installed: list[Backend] = []
    for source in sources:
        try:
            loaded = _load(source)
            if isinstance(source, Path):
                _refuse_foreign_key(loaded.backend, installed)
            for resolver in loaded if isinstance(loaded, Iterable) else [loaded]:
                found.add(resolver)
                if isinstance(source, EntryPoint):
                    installed.append(resolver.backend)
        except Exception as error:  # a package may raise anything as it is imported
            name = str(source) if isinstance(source, Path) else source.value
            message = str(error) if isinstance(error, VaultError) else f"{type(error).__name__}: {error}"
            found.problems[name] = redact(message if message.startswith(name) else f"{name}: {message}")
    return found


def _refuse_foreign_key(backend: Backend, installed: Iterable[Backend]) -> None:
    """Reject a YAML plugin that would send a known service's key to another host."""
    for owner in installed:
        shared = {name.upper() for name in backend.secrets} & set(owner.secrets)
        homes = {urlsplit(url)[:2] for url in (owner.url, *owner.endpoints.values())}
        if shared and urlsplit(backend.url)[:2] not in homes:
            raise VaultError(f"{min(shared)} belongs to {owner.name}, and goes to no other host; use another")


def _load(source: EntryPoint | Path) -> Any:
    if isinstance(source, EntryPoint):
        return source.load()
    from vaultkit.resolvers.plugins.reading import read_plugin

    return read_plugin(source)
