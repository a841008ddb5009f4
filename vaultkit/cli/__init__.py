"""The `vault` command. Each command parses, makes one call and shows the result."""

import atexit
import errno
import gc
import io
import os
import sys
from contextlib import suppress
from typing import Any

INTERRUPTED = 130  # as a shell reports Ctrl-C


class _WindowsOutput(io.FileIO):
    """Standard output on Windows, which reports a closed pipe as an invalid argument."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            raise (
                BrokenPipeError(errno.EPIPE, "Broken pipe") if error.errno == errno.EINVAL else error
            ) from None


def main() -> None:
    gc.set_threshold(100_000)  # a vault's pages are many objects, and no cycles
    if sys.platform == "win32" and sys.stdout and not sys.stdout.isatty():
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(_WindowsOutput(1, "w", closefd=False)), "utf-8")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", newline="\n")  # a page's line ends are printed as they are
    status: list[object] = []
    atexit.register(_skip_teardown, status)  # the first to be registered is the last to run
    try:
        from vaultkit.cli.root import app

        app(windows_expand_args=False)  # it would take *, ~ and %NAME% in any value for files and variables
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except SystemExit as ended:
        status.append(ended.code)
        raise


def _skip_teardown(status: list[object]) -> None:
    """End the process without freeing its objects one by one, which takes a twentieth of a short command."""
    if status and isinstance(status[0], int):
        with suppress(OSError, ValueError, AttributeError):  # Python's own exit deals with a broken stream
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status[0])
