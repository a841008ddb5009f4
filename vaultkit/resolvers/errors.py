"""The exceptions of resolvers. No message contains a key."""

from vaultkit.errors import RefusedError, VaultError


class ResolverError(VaultError):
    """A lookup gave no usable answer."""

    code = "lookup-failed"

    def __init__(self, message: str, *, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status  # of the HTTP reply that caused it, if one did
        self.body = ""  # of that reply, without secrets, if the service refused the request
        self.cost = 0.0  # what the failed call was charged


class UnavailableError(ResolverError):
    """The resolver lacks a key or a setting, or the service rejects all of its keys."""

    code = "unavailable"


class TransientError(ResolverError):
    """The service did not carry out the request, so it is safe to retry."""

    code = "transient"


class ThrottledError(ResolverError):
    """The service asks for a longer wait than the deadline allows."""

    code = "throttled"


class DeadlineError(ResolverError):
    """No complete answer arrived in time."""

    code = "deadline"


class UnknownHostError(ResolverError):
    """A host name does not resolve."""

    code = "unknown-host"


class BlockedError(ResolverError, RefusedError):
    """Nothing was sent: the address is not a public one, or the text is private."""

    code = "blocked"


class BudgetError(RefusedError):
    """Nothing was sent: the call's maximum cost would exceed a cap."""

    code = "budget"
