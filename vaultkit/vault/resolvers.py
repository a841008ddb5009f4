"""`vault.resolvers`: lookups in outside services, and what they cost."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from vaultkit.vault.wiring import Part

if TYPE_CHECKING:
    from vaultkit.resolvers.budget import Spending
    from vaultkit.resolvers.contract import Question, Resolution, Resolver, Service
    from vaultkit.resolvers.plugins.conformance import ContractResult
    from vaultkit.resolvers.records import Usage
    from vaultkit.resolvers.registry import ListedResolver


class Resolvers(Part):
    """List, run and test resolvers, and see their spending."""

    def listed(self) -> list[ListedResolver]:
        """Return a summary of every resolver, with what it still needs."""
        return self._wiring.registry.listed()

    def problems(self) -> dict[str, str]:
        """Return the error of each plugin that failed to load."""
        return dict(self._wiring.registry.problems)

    def get(self, id: str) -> Resolver:
        """Return the resolver with this id."""
        return self._wiring.registry.get(id)

    def service(self, id: str) -> Service:
        """Return a resolver's service, as this machine configures it."""
        return self._wiring.registry.service(id)

    def register(self, resolver: Resolver) -> None:
        """Add a resolver for as long as the vault is open."""
        self._wiring.registry.register(resolver)

    def run(
        self,
        id: str,
        request: Mapping[str, Any],
        *,
        again: bool = False,
        private: bool = False,
        entity: str = "",
        at_most: float | None = None,
    ) -> Resolution:
        """Resolve a request. `entity` is the page that pays, and `private` keeps it from hosted services."""
        return self._wiring.registry.run(
            id, request, fresh=again, private=private, entity=entity, at_most=at_most
        )

    def ask(
        self,
        question: Question,
        *,
        again: bool = False,
        private: bool = False,
        entity: str = "",
        at_most: float | None = None,
    ) -> Resolution:
        """Ask a language model for JSON that fits the question's schema."""
        return self._wiring.registry.ask(
            question, fresh=again, private=private, entity=entity, at_most=at_most
        )

    def test(
        self, id: str | None = None, *, offline: bool = False, paid: bool = False
    ) -> list[ContractResult]:
        """Check one resolver, or all, for conformance. `offline` sends nothing, and only `paid` spends."""
        from vaultkit.resolvers.plugins.conformance import ContractResult, check_contract

        registry = self._wiring.registry
        if id is not None:
            return check_contract(registry, id, offline=offline, paid=paid)
        own = [one for row in self.listed() for one in self.test(row.id, offline=offline, paid=paid)]
        return own + [
            ContractResult("plugins", "loading", "failed", why) for why in registry.problems.values()
        ]

    def usage(self) -> list[Usage]:
        """Return each resolver's recent call statistics."""
        return self._wiring.registry.usage()

    def budget(self) -> Spending:
        """Return today's spending and caps."""
        return self._wiring.registry.budget.today()
