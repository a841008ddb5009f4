"""The model that search embeds with: one on this machine, or a hosted one within the budget."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from vaultkit.disk.machine import HOSTED_EMBEDDING, load_model_name
from vaultkit.errors import VaultError
from vaultkit.search.embedder import Embedder, HostedEmbedder, load_model
from vaultkit.writer.manager import TransactionManager

if TYPE_CHECKING:
    from vaultkit.resolvers.registry import Registry


def load_embedder(manager: TransactionManager, resolvers: Callable[[], Registry]) -> Embedder:
    if (name := load_model_name(manager.storage.root)) != HOSTED_EMBEDDING:
        return load_model(name)
    if manager.dry_run:
        raise VaultError(f"{name} costs money, so a dry run can search only by keyword")
    registry = resolvers()
    service = registry.service(name)
    model = service.options["embedding_model"]

    def ask(texts: list[str], width: int) -> list[list[float]]:
        return list(registry.run(name, {"texts": texts, "model": model, "dimensions": width}).value)

    return HostedEmbedder(f"{service.url} {model}", ask)
