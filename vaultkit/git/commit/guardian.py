"""A watchdog process that runs recovery if the writer is killed, so that git is not left locked."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vaultkit.git import Repository

# It imports nothing until its input closes, which happens only if the writer dies.
_PROGRAM = """
import sys
sys.stdin.buffer.read()
root, git_dir, common_dir, prefix, *sys.path = sys.argv[1:]
from pathlib import Path
from vaultkit.git import Repository
from vaultkit.git.commit import recover
recover(Repository(Path(root), Path(git_dir), Path(common_dir), prefix))
"""


@contextmanager
def guarded(repo: Repository) -> Iterator[None]:
    """Have recovery run at once if this process dies within the block."""
    imports = [str(Path(__file__).parents[3]), *(str(Path(entry).absolute()) for entry in sys.path)]
    place = map(str, (repo.root, repo.git_dir, repo.common_dir, repo.prefix))
    with subprocess.Popen(
        [sys.executable, "-I", "-S", "-X", f"utf8={sys.flags.utf8_mode}", "-c", _PROGRAM, *place, *imports],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # out of reach of a signal to the writer's process group
    ) as guardian:
        try:
            yield
        finally:
            guardian.kill()
