"""Two real Syncthing instances on loopback, and the real watcher on the one that holds git."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection
from xml.etree import ElementTree

import pytest
from support import VAULT, draft, git, until, vault, write

OFFLINE = {
    "globalAnnounceEnabled": "false",
    "localAnnounceEnabled": "false",
    "relaysEnabled": "false",
    "natEnabled": "false",
    "crashReportingEnabled": "false",
    "startBrowser": "false",
    "urAccepted": "-1",
    "autoUpgradeIntervalH": "0",
    "stunKeepaliveStartS": "0",
}
REVIEW = "_review/pending.md"
PLAN = "Dig\nWedge\nThrow\nDry\nFire\n"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Device:
    def __init__(self, folder):
        self.root, self.home = folder / "vault", folder / "syncthing"
        self.root.mkdir(parents=True)
        self.key = os.urandom(16).hex()

    def configure(self):
        """Before the first start, so that it never talks to anything but the other instance."""
        old = " v1." in subprocess.run(["syncthing", "--version"], capture_output=True, text=True).stdout
        options = ["--skip-port-probing", "--no-default-folder"] if old else ["--no-port-probing"]
        subprocess.run(
            ["syncthing", "generate", "--home", self.home, *options], check=True, capture_output=True
        )
        self.address, self.port = f"tcp://127.0.0.1:{free_port()}", free_port()
        config = ElementTree.parse(self.home / "config.xml")
        for parent, values in {
            "options": OFFLINE | {"listenAddress": self.address},
            "gui": {"address": f"127.0.0.1:{self.port}", "apikey": self.key},
        }.items():
            section = config.find(parent)
            for name, value in values.items():
                for element in section.findall(name):
                    section.remove(element)
                ElementTree.SubElement(section, name).text = value
        config.write(self.home / "config.xml")

    @contextmanager
    def running(self):
        self.configure()
        command = ["syncthing", "serve", "--home", self.home, "--no-browser", "--no-restart", "--no-upgrade"]
        with (
            (self.home / "log").open("w") as log,
            subprocess.Popen(command, stdout=log, stderr=log) as process,
        ):
            try:
                until(lambda: process.poll() is not None or self.answers())
                assert process.poll() is None, (self.home / "log").read_text()
                yield self
            finally:
                process.terminate()

    def answers(self):
        with suppress(OSError):
            self.id = self.call("GET", "system/status")["myID"]
            return True

    def call(self, method, path, body=None):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=90)
        try:
            connection.request(method, f"/rest/{path}", body and json.dumps(body), {"X-API-Key": self.key})
            response = connection.getresponse()
            answer = response.read()
        finally:
            connection.close()
        if response.status != 200:
            raise OSError(f"{path}: {response.status} {answer}")
        return answer.strip() and json.loads(answer)

    def text(self, path):
        with suppress(FileNotFoundError):
            return (self.root / path).read_text()
        return ""

    def copies(self):
        return list(self.root.rglob("*.sync-conflict-*"))


class Pair:
    def __init__(self, manager, phone):
        self.manager, self.phone = manager, phone

    def connect(self, desk_role, phone_role):
        # Only one dials: when both do, 1.19 can stall.
        for one, other, role, address in (
            (self.manager, self.phone, desk_role, "dynamic"),
            (self.phone, self.manager, phone_role, self.manager.address),
        ):
            assert vault(one.root, "sync", "setup", "--role", role).returncode == 0
            one.call("POST", "config/devices", {"deviceID": other.id, "addresses": [address]})
            share = {"id": "vault", "path": str(one.root), "devices": [{"deviceID": other.id}]}
            one.call("POST", "config/folders", share | {"fsWatcherEnabled": False})

    def scan(self):
        for device in (self.manager, self.phone):
            device.call("POST", "db/scan?folder=vault")

    def until(self, condition):
        def scanned():
            with suppress(OSError):  # a share takes a moment to start
                self.scan()
            return condition()

        until(scanned, patience=180)

    @contextmanager
    def apart(self):
        self.phone.call("POST", f"system/pause?device={self.manager.id}")
        for one, other in ((self.manager, self.phone), (self.phone, self.manager)):
            until(lambda: not one.call("GET", "system/connections")["connections"][other.id]["connected"])  # noqa: B023
        yield
        self.scan()
        self.phone.call("POST", f"system/resume?device={self.manager.id}")


@contextmanager
def watching(root, log):
    command = [VAULT, "-C", root, "watch", "--settle", "0.5"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            yield
        finally:
            process.terminate()
    assert process.returncode == 0 and "unexpected" not in log.read_text(), log.read_text()


@pytest.fixture
def pair(tmp_path):
    if not shutil.which("syncthing"):
        stop = pytest.fail if os.environ.get("VAULTKIT_TEST_SYNCTHING") else pytest.skip
        stop("no `syncthing` is on the PATH; .ci/run installs one")
    manager, phone = Device(tmp_path / "desk"), Device(tmp_path / "phone")
    write(manager.root, {"plan.md": PLAN, "private/diary.md": "Mine", ".obsidian/workspace.json": "{}"})
    assert vault(manager.root, "init").returncode == 0
    with ExitStack() as stack:
        for context in (manager.running(), phone.running(), watching(manager.root, tmp_path / "log")):
            stack.enter_context(context)
        yield Pair(manager, phone)


def test_a_second_device_works_with_the_whole_shared_vault(pair):
    manager, phone = pair.manager, pair.phone
    write(phone.root, {"Private/own.md": "Mine too"})
    pair.connect("shared", "all")  # the rules of one side are enough

    # A draft is promoted, and comes back in the atlas.
    write(phone.root, {"intake/wabi.md": draft("Wabi")})
    pair.until(
        lambda: "status: final" in phone.text("atlas/concepts/wabi.md") and not phone.text("intake/wabi.md")
    )

    # A tick is carried out.
    write(phone.root, {"intake/Kiln.md": (note := "The kiln cools overnight.\n")})
    pair.until(lambda: "[ ] Promote as concept" in phone.text(REVIEW))
    write(
        phone.root, {REVIEW: phone.text(REVIEW).replace("[ ] Promote as concept", "[x] Promote as concept")}
    )
    pair.until(lambda: note in phone.text("atlas/concepts/Kiln.md") and not phone.text("intake/Kiln.md"))

    # Edits made while apart are merged, also one to a draft that is promoted meanwhile.
    waiting = draft("Sabi", "It is the bloom that age gives to [[iron]] and wood.")
    write(phone.root, {"intake/sabi.md": waiting})
    pair.until(lambda: "[[sabi]]" in phone.text(REVIEW) and phone.text("plan.md"))
    with pair.apart():
        write(manager.root, {"plan.md": PLAN.replace("Dig", "Dig deep"), "iron.md": "Iron"})
        until(lambda: manager.text("atlas/concepts/sabi.md"))
        offline = {"plan.md": f"{PLAN}Glaze\n", "intake/sabi.md": f"{waiting}\nBasho made much of it.\n"}
        write(phone.root, offline)
    pair.until(lambda: phone.text("plan.md") == PLAN.replace("Dig", "Dig deep") + "Glaze\n")
    pair.until(lambda: "Basho" in phone.text("atlas/concepts/sabi.md"))
    pair.until(lambda: not (manager.copies() or phone.copies() or phone.text("intake/sabi.md")))

    atlas = git(manager.root, "ls-files", "atlas/*.md").split()
    assert atlas == [f"atlas/concepts/{name}.md" for name in ("Kiln", "sabi", "wabi")]
    assert vault(manager.root, "check", "atlas").returncode == 0
    assert not any(
        (phone.root / path).exists() for path in (".git", "private/diary.md", ".obsidian/workspace.json")
    )
    assert not (manager.root / "Private/own.md").exists()


def test_an_intake_only_device_sends_drafts_and_gets_nothing_else(pair):
    manager, phone = pair.manager, pair.phone
    write(phone.root, {"other.md": "Not for the vault", "intake/wabi.md": draft("Wabi")})
    write(manager.root, {"intake/Kiln.md": "The kiln cools overnight.\n"})
    pair.connect("all", "intake")
    pair.until(lambda: manager.text("atlas/concepts/wabi.md") and not phone.text("intake/wabi.md"))
    pair.until(lambda: phone.text("intake/Kiln.md"))
    assert sorted(os.listdir(phone.root)) == [".stfolder", ".stignore", "intake", "other.md"]
    assert not (manager.root / "other.md").exists()
