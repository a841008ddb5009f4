"""`make fixture`: record what this release stores."""

import argparse
import shutil
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

import loopback  # noqa: F401
from promises import story
from promises.packing import RELEASES, pack
from promises.world import RECORDED, world_in


def fixture(home, force):
    # Not the installed version, which lags behind and would name the last release's fixture.
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))
    out = RELEASES / project["project"]["version"]
    if out.exists() and not force:
        sys.exit(
            f"{out} exists, and a release's fixture never changes. If it is not released yet, add FORCE=1."
        )
    with world_in(home, RECORDED) as world:
        story.live(world)
        shutil.rmtree(out, ignore_errors=True)
        pack(world.home, out)


parser = argparse.ArgumentParser()
parser.add_argument("--force", action="store_true")
with TemporaryDirectory() as folder:
    fixture(Path(folder), parser.parse_args().force)
