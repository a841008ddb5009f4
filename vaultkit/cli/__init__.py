"""The `vault` command. Each command parses, makes one call and shows the result."""

import errno
import gc
import io
import sys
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
    try:
        from vaultkit.cli.root import app

        app(windows_expand_args=False)  # it would take *, ~ and %NAME% in any value for files and variables
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        gc.freeze()  # spares the collector a last pass at exit
