import gc
import os
import re
import shutil
import signal
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import settings
from loopback import GUARD
from serving import Server
from support import repository

from vaultkit import Vault
from vaultkit.disk.machine import machine_file
from vaultkit.index.parses import Index

# No test may find the developer's own keys, and so reach a real service.
OUTSIDE = r"^(GIT|GOOGLE|ONYX)_|_API_KEY$|^X_BEARER_TOKEN$|^VAULTKIT_MODEL$"
MEMORY = Path("/dev/shm")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job would ignore Ctrl-C
    config.addinivalue_line("markers", "downloads: fetches a model, and so may reach other hosts")
    if "TMPDIR" not in os.environ and is_usable(MEMORY):  # tests/store/ stays on the disk
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", str(MEMORY))


def is_usable(folder):
    """In a container it is often small, and runs no hook."""
    has_room = sys.platform == "linux" and os.access(folder, os.W_OK) and shutil.disk_usage(folder).free > 8e9
    return has_room and not os.statvfs(folder).f_flag & os.ST_NOEXEC


def pytest_collection_finish():
    """The collector works as it does in `vault` itself, and passes over all that was imported."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(autouse=True)
def refused_hosts(request, monkeypatch):
    """A test fails if its own process looks up or connects to any host but this machine."""
    monkeypatch.setattr(GUARD, "is_on", not request.node.get_closest_marker("downloads"))
    yield GUARD.refused
    hosts, GUARD.refused = GUARD.refused, []
    assert not hosts, f"the test tried to reach {sorted(set(hosts))}"


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def machine(homes, monkeypatch):
    """A home of its own for each test: git identity, cache and machine config."""
    home = Path(mkdtemp(dir=homes))
    (home / "gitconfig").write_text(
        "[user]\nname = Owner\nemail = owner@example.org\n[init]\ndefaultBranch = main\n"
    )
    for name in [name for name in os.environ if re.search(OUTSIDE, name)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("VAULTKIT_EVIDENCE_MODEL", "none")  # or any claim would download the default one
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    # `ask` uses any model that is on the disk, and the library reads its variable only once.
    monkeypatch.setenv("HF_HOME", str(home / "cache/huggingface"))
    if hub := sys.modules.get("huggingface_hub.constants"):
        monkeypatch.setattr(hub, "HF_HUB_CACHE", str(home / "cache/huggingface/hub"))
    # Windows has no XDG variables, keeps the cache beside the config, and ignores HOME.
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(home / "config"))
    monkeypatch.setenv("USERPROFILE", str(home))
    assert machine_file().is_relative_to(home), "this platformdirs would give the tests your own config"
    return home


def pytest_generate_tests(metafunc):
    """`real_vault` is each vault in the folder that VAULTKIT_TEST_VAULTS names. Write only to `real_copy`."""
    if "real_vault" in metafunc.fixturenames:
        folder = os.environ.get("VAULTKIT_TEST_VAULTS")
        vaults = sorted(path for path in Path(folder).iterdir() if path.is_dir()) if folder else []
        metafunc.parametrize("real_vault", vaults, ids=[vault.name for vault in vaults])


@pytest.fixture
def real_copy(real_vault, tmp_path, tmp_path_factory):
    """A copy of a real vault. Parses are kept by content, so one test's index serves the later ones."""
    root = shutil.copytree(real_vault, tmp_path / "vault", ignore=shutil.ignore_patterns(".git"))
    run = tmp_path_factory.getbasetemp()
    shared = (run.parent if "PYTEST_XDIST_WORKER" in os.environ else run) / f"{real_vault.name}.sqlite"
    index = Index(root).file
    if shared.exists():
        index.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(shared, index)
    yield root
    if index.exists() and not shared.exists():
        index.replace(shared)


@pytest.fixture
def vault_of(tmp_path):
    """Opens a vault whose one commit holds the given files."""
    with ExitStack() as stack:
        yield lambda files, **options: stack.enter_context(
            Vault.open(repository(tmp_path / "vault", files), **options)
        )


@pytest.fixture
def serve():
    """Starts a local server that gives the answers of a function."""
    with ExitStack() as stack:
        yield lambda answer: stack.enter_context(closing(Server(answer)))
