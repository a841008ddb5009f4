"""Error replies and logging. A reply reveals nothing of the machine, and the log nothing of a request."""

import logging
import re
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from vaultkit.agents.policy import DeniedError
from vaultkit.agents.writes import DECISIONS
from vaultkit.disk.machine import load_grants
from vaultkit.disk.settings import load_settings
from vaultkit.errors import ConflictError, Finding, RefusedError, VaultError, explain, printable
from vaultkit.markdown.secrets import redact
from vaultkit.resolvers.errors import BlockedError, BudgetError, ResolverError, UnavailableError
from vaultkit.schema import Json
from vaultkit.server.replies import MAX_FIELD, worst
from vaultkit.writer.access import BoundsError

log = logging.getLogger("vaultkit.server")

_STATUSES = (
    ((DeniedError, BoundsError, BlockedError), 403),
    ((ConflictError,), 409),
    ((UnavailableError, BudgetError), 503),
    ((ResolverError,), 502),
    ((RefusedError,), 422),
    ((VaultError,), 400),
)
# The code of an error that the server itself finds.
_CODES = {
    400: "invalid-request",
    401: "unauthorized",
    403: "forbidden",
    404: "not-found",
    405: "method-not-allowed",
    408: "timeout",
    413: "too-large",
    415: "not-json",
    429: "rate-limited",
    500: "internal",
    503: "unavailable",
}
# Next steps for a caller that has no terminal or editor, by error code.
_HINTS = {
    "ambiguous-type": "move it into the domain with `move`, and then set its type",
    "duplicate": "add it with `force: true`",
    "plugin-data": "leave it to the owner",
    "revision-needed": "pass the `revision` that `read` gave",
    "unreadable": "ask the owner to fix it",
}
_FULL_PATH = re.compile(r"""(?<![^\s'"`(])(?:/|[A-Za-z]:\\|\\\\)[^\s'"`;:,)]+""")


class Reply(NamedTuple):
    """An HTTP status and a JSON body."""

    status: int
    body: Json


def error_reply(status: int, message: str, code: str = "", findings: Iterable[Finding] = ()) -> Reply:
    """Return the reply for an error. Without a code it gets that of its status."""
    return Reply(status, {"error": message, "code": code or _CODES[status], "findings": worst(findings)})


def check_settings(root: Path) -> None:
    """Raise unless the vault and its settings can be read."""
    if not root.is_dir():
        raise VaultError(f"{root} is not a folder any more; put it back")
    load_settings(root)
    load_grants(root, DECISIONS)


def server_error(error: Exception) -> Reply:
    """Log a failure that the caller cannot fix, and return a reply that hides its cause."""
    if isinstance(error, VaultError | OSError):
        log.error(redact(explain(error)))
        return error_reply(
            503, "the vault cannot do this now; try later, or have the owner see the server's log"
        )
    log.error("a request failed; please report this fault", exc_info=error)
    return error_reply(500, "vaultkit failed on this request; have the owner see the server's log")


def reply_for(error: Exception, root: Path, request: str) -> Reply:
    """Return the reply for an exception, without secrets or any full path that the request did not give."""
    if not isinstance(error, VaultError):
        return server_error(error)
    try:
        check_settings(root)
    except (VaultError, OSError) as cause:
        return server_error(cause)
    status = next(status for kinds, status in _STATUSES if isinstance(error, kinds))
    if isinstance(error, RefusedError) and error.findings:
        message = "refused, and nothing was written; correct each error in `findings`, then send it again"
        return error_reply(status, message, error.code, error.findings)
    message = redact(f"{error.cause} {_HINTS[error.code]}" if error.code in _HINTS else str(error))
    own_paths = [path for path in _FULL_PATH.findall(message) if path not in request]
    if status == 400 and (own_paths or isinstance(error.__cause__, OSError)):
        return server_error(error)
    for place in filter(None, (str(root), *own_paths)):
        message = message.replace(place, "…")
    if len(message) > MAX_FIELD:  # keep both ends, since the next step comes last
        message = f"{message[: MAX_FIELD // 2]}…{message[-MAX_FIELD // 2 :]}"
    return error_reply(status, message, error.code)


class _RedactingFormatter(logging.Formatter):
    """Logs only where an error happened, since libraries and exceptions quote URLs, headers and queries."""

    def format(self, record: logging.LogRecord) -> str:
        lines = [
            f"vault: {record.getMessage() if record.name == log.name else f'an error in {record.name}'}\n"
        ]
        if record.exc_info and (error := record.exc_info[1]):
            lines += [*traceback.format_tb(error.__traceback__), type(error).__name__]
        return printable("".join(lines).rstrip())


def configure_logging() -> None:
    """Send errors, and nothing else, to stderr."""
    handler = logging.StreamHandler()
    handler.setFormatter(_RedactingFormatter())
    handler.setLevel(logging.ERROR)
    logging.basicConfig(handlers=[handler], level=logging.ERROR, force=True)
