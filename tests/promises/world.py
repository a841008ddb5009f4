"""A machine of its own: a home, a clock that starts at a known moment, and stand-ins for hosted services."""

import copy
import json
import os
import re
import shlex
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from unittest import mock
from zoneinfo import ZoneInfo

import time_machine
from services import anthropic, onyx, perplexity, x
from serving import Server
from typer.testing import CliRunner

from vaultkit.cli.root import app

RECORDED = datetime(2026, 6, 1, 12, tzinfo=ZoneInfo("UTC"))
OPENED = RECORDED + timedelta(hours=2)


class World:
    """The services have names that never change, since cached answers are kept under their addresses.

    One local server is the proxy for them all.
    """

    def __init__(self, home):
        self.home, self.root, self.state = home, home / "notes", home / "notes/.git/vaultkit"
        self.said = ""  # by the last command, on either stream
        self.x, self.onyx = x.X(), onyx.Onyx()
        names = ("Sen no Rikyu", "Oribe", "Chojiro")
        claims = {name: [perplexity.claim(f"{name} came to Kyoto.", "1582")] for name in names}
        advice = anthropic.message({"choice": "discard", "reason": "It says little."})
        self.services = {
            "anthropic": anthropic.service(lambda _: advice),
            "glossary": lambda _: (200, {"text": "Plain beauty"}),
            "notices": lambda _: (200, {}),
            "onyx": self.onyx,
            "perplexity": perplexity.perplexity(perplexity.knowing(claims)),
            "x": self.x,
        }
        self.server = Server(lambda request: self.services[_service(request)](request))

    def at(self, name):
        """The same machine, with commands that go to another of its vaults."""
        other = copy.copy(self)
        other.root, other.state = self.home / name, self.home / name / ".git/vaultkit"
        return other

    def asked(self, service):
        return [request for request in self.server.requests if _service(request) == service]

    def attempt(self, line, root=None):
        """Run a command in this process, on the world's clock. Gives its exit status and each object."""
        words = ["-C", str(root or self.root), *map(os.path.expanduser, shlex.split(line)), "--json"]
        done = CliRunner().invoke(app, words, prog_name="vault", catch_exceptions=False)
        self.said = done.output
        return done.exit_code, *map(json.loads, re.split(r"\n(?=\{)", done.stdout))

    def vault(self, line, root=None):
        _, told = self.attempt(line, root)
        assert "error" not in told, f"vault {line}: {told}"
        return told

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def write(self, path, text):
        (self.root / path).write_bytes(text.encode())

    def tick(self, path, label, below=""):
        """Tick the first box with this label, or the first below some words."""
        text = self.read(path)
        at = text.index(f"[ ] {label}", text.index(below))
        self.write(path, f"{text[:at]}[x]{text[at + 3 :]}")


def _service(request):
    return request.headers["Host"].removesuffix(".example")


@contextmanager
def world_in(home, moment=OPENED):
    world = World(home.resolve())
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(world.home),
        "XDG_CONFIG_HOME": str(world.home / "config"),
        "XDG_CACHE_HOME": str(world.home / "cache"),
        "GIT_CONFIG_NOSYSTEM": "1",
        "TZ": "UTC",
        "http_proxy": world.server.url,
    }
    for role in ("AUTHOR", "COMMITTER"):
        given = {"NAME": "Owner", "EMAIL": "owner@example.org", "DATE": moment.isoformat()}
        environment |= {f"GIT_{role}_{key}": value for key, value in given.items()}
    with (
        closing(world.server),
        time_machine.travel(moment),
        mock.patch.dict(os.environ, environment, clear=True),
    ):
        yield world
