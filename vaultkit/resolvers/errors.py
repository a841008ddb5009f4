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
    """The resolver lacks a key or a setting, or the service takes none of its keys."""

    code = "unavailable"


class TransientError(ResolverError):
    """The service did not carry the request out, so it is safe to ask again."""

    code = "transient"


class ThrottledError(ResolverError):
    """The service asks for a longer wait than the deadline allows."""

    code = "throttled"


class DeadlineError(ResolverError):
    """No whole answer came in time."""

    code = "deadline"


class UnknownHostError(ResolverError):
    """A host's name has no address."""

    code = "unknown-host"


class BlockedError(ResolverError, RefusedError):
    """Nothing was sent: the address is not a public one, or the text is private."""

    code = "blocked"


class BudgetError(RefusedError):
    """Nothing was sent: the call's worst case does not fit under a cap."""

    code = "budget"
