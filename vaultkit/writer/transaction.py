"""The public API for writing: BrainWriter opens a Transaction, which runs operations."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from vaultkit.disk.files import blob_id
from vaultkit.errors import Finding, VaultError
from vaultkit.git.messages import OPERATION
from vaultkit.markdown.editing.sources import Source
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.operations.table import OPERATIONS, OperationMethods
from vaultkit.writer.requests import validate_operation, validate_request
from vaultkit.writer.validation import validate_changes


class Transaction(OperationMethods):
    """An open transaction. Each operation sees the earlier ones, and returns the path that it wrote."""

    def __init__(self, changeset: Changeset) -> None:
        self._changeset = changeset
        self._open = True

    @property
    def result(self) -> Result:
        """The commit, changed files and findings, once the `with` block has ended."""
        return self._changeset.result

    def validate(self) -> list[Finding]:
        """Return the findings that the transaction would introduce if it ended now."""
        with self._changeset.step(keep=False):
            return validate_changes(self._changeset)

    def find(self, page: str) -> str:
        """Return the path that a page's name means in this transaction."""
        return self._changeset.actor.find(self._changeset.view, page)

    def revision(self, page: str) -> str:
        """Return the git blob id of a page's text as this transaction sees it."""
        return blob_id(self._changeset.content(self.find(page)))

    def apply(self, operation: Mapping[str, Any]) -> str:
        """Run one operation, given as in a `vault apply` request."""
        if not self._open:
            raise VaultError("this transaction has ended; start another")
        given = validate_operation(_with_plain_sources(operation))
        return OPERATIONS[given["op"]].run(self._changeset, given)


class BrainWriter:
    """Writes to the vault in transactions. Each becomes one validated commit, or changes nothing."""

    def __init__(
        self, manager: TransactionManager, advise: Callable[[Changeset], None] = lambda changeset: None
    ) -> None:
        """`advise` may add warnings to a transaction's result, once its operations have run."""
        self._manager, self._advise = manager, advise

    @contextmanager
    def transaction(
        self, message: str = "", *, agent: str | None = None, strict: bool = True
    ) -> Iterator[Transaction]:
        """Commit the block's operations together. With `strict=False`, only a secret refuses them."""
        with self._manager.begin("apply", message, agent=agent, strict=strict) as changeset:
            transaction = Transaction(changeset)
            try:
                yield transaction
            finally:
                transaction._open = False
            changeset.trailers[OPERATION] = ", ".join(dict.fromkeys(changeset.operations))
            self._advise(changeset)

    def apply(self, request: Mapping[str, Any], *, agent: str | None = None, strict: bool = True) -> Result:
        """Run a request of the form `{"message": …, "ops": […]}` as one transaction."""
        checked = validate_request(request)
        with self.transaction(checked.get("message", ""), agent=agent, strict=strict) as transaction:
            for given in checked["ops"]:
                OPERATIONS[given["op"]].run(transaction._changeset, given)
        return transaction.result


def _with_plain_sources(value: Any, depth: int = 8) -> Any:
    """Return the value with each Source as its JSON object and each iterable as a list."""
    if isinstance(value, Source):
        return {key: item for key, item in value._asdict().items() if item is not None}
    if not depth or isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return value
    if isinstance(value, Mapping):
        return {key: _with_plain_sources(item, depth - 1) for key, item in value.items()}
    return [_with_plain_sources(item, depth - 1) for item in value]
