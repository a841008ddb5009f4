"""The `vault` command. Each command parses, makes one call and shows the result."""

import gc
import io
import sys

from vaultkit.cli import history, pipeline, reading, schedule, search, setup, sync, tending, writing
from vaultkit.cli.app import app

for commands in (setup, sync, pipeline, tending, search, reading, writing, history, schedule):
    app.add_typer(commands.app)


def main() -> None:
    gc.freeze()  # spares the collector all that was imported, also at exit
    gc.set_threshold(100_000)  # a vault's pages are many objects, and no cycles
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    app()
