"""The public API for resolvers that are written in Python."""

from vaultkit.resolvers.contract import WEB, Answer, Backend, Call, Question, Resolution, Resolver, Service
from vaultkit.resolvers.errors import (
    BlockedError,
    BudgetError,
    ResolverError,
    TransientError,
    UnavailableError,
)
from vaultkit.resolvers.network.http import Reply

__all__ = [
    "WEB",
    "Answer",
    "Backend",
    "BlockedError",
    "BudgetError",
    "Call",
    "Question",
    "Reply",
    "Resolution",
    "Resolver",
    "ResolverError",
    "Service",
    "TransientError",
    "UnavailableError",
]
