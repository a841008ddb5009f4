"""The `vault` command. Each command parses, makes one call and shows the result."""

import io
import sys

from vaultkit.cli import pipeline, reading, setup, writing
from vaultkit.cli.app import app

for commands in (setup, pipeline, reading, writing):
    app.add_typer(commands.app)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    app()
