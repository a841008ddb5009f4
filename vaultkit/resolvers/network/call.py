"""`Call` is defined in resolvers.contract. This module goes once its last two importers have moved."""

from vaultkit.resolvers.contract import Call, view_of

__all__ = ["Call", "view_of"]
