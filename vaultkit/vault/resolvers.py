"""`vault.resolvers`: outside look-ups, and what they cost."""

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
    def listed(self) -> list[ListedResolver]:
        return self._wiring.registry.listed()

    def problems(self) -> dict[str, str]:
        """Why each plugin that could not be loaded was not."""
        return dict(self._wiring.registry.problems)

    def get(self, id: str) -> Resolver:
        return self._wiring.registry.get(id)

    def service(self, id: str) -> Service:
        """A resolver's backend as this machine has it."""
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
        """A model's answer, as JSON that fits the question's schema."""
        return self._wiring.registry.ask(
            question, fresh=again, private=private, entity=entity, at_most=at_most
        )

    def test(
        self, id: str | None = None, *, offline: bool = False, paid: bool = False
    ) -> list[ContractResult]:
        """Hold one resolver to the contract, or all. `offline` sends nothing, and only `paid` spends."""
        from vaultkit.resolvers.plugins.conformance import ContractResult, check_contract

        registry = self._wiring.registry
        if id is not None:
            return check_contract(registry, id, offline=offline, paid=paid)
        own = [one for row in self.listed() for one in self.test(row.id, offline=offline, paid=paid)]
        return own + [
            ContractResult("plugins", "loading", "failed", why) for why in registry.problems.values()
        ]

    def usage(self) -> list[Usage]:
        """How often each one was asked lately, and with what outcome."""
        return self._wiring.registry.usage()

    def budget(self) -> Spending:
        """Today's spending, against the caps."""
        return self._wiring.registry.budget.today()
