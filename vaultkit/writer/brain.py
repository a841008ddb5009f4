"""BrainWriter: the public way to write, in transactions of the documented operations."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from vaultkit.git.messages import OPERATION
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.requests import checked_request
from vaultkit.writer.transaction import Transaction


class BrainWriter:
    """Every transaction lands as one validated commit, or not at all."""

    def __init__(
        self, manager: TransactionManager, advise: Callable[[Changeset], None] = lambda changeset: None
    ) -> None:
        """`advise` may add warnings to a transaction's result, once its operations have run."""
        self._manager, self._advise = manager, advise

    @contextmanager
    def transaction(
        self, message: str = "", *, agent: str | None = None, strict: bool = True
    ) -> Iterator[Transaction]:
        """Land the block's operations as one commit. With `strict=False`, only a secret refuses it."""
        with self._manager.begin("apply", message, agent=agent, strict=strict) as changeset:
            transaction = Transaction(changeset)
            try:
                yield transaction
            finally:
                changeset.trailers[OPERATION] = transaction._close()
            self._advise(changeset)

    def apply(self, request: Mapping[str, Any], *, agent: str | None = None, strict: bool = True) -> Result:
        """Run a request of the form `{"message": …, "ops": […]}` as one transaction."""
        checked = checked_request(request)
        with self.transaction(checked.get("message", ""), agent=agent, strict=strict) as transaction:
            for operation in checked["ops"]:
                transaction.apply(operation)
        return transaction.result
