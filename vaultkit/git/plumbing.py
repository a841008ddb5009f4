"""Access to git's refs and objects through dulwich, imported on use to keep reading commands fast."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from vaultkit.errors import VaultError
from vaultkit.git import Repository

if TYPE_CHECKING:
    from vaultkit.git.objects import Objects


def head(repo: Repository) -> tuple[str, str | None]:
    """Return the ref that a commit would move ('HEAD' when detached), and its commit unless it is unborn."""
    from dulwich.refs import DiskRefsContainer, Ref, SymrefLoop

    if (repo.common_dir / "reftable").is_dir():
        raise VaultError(
            f"{repo.common_dir} keeps its refs in a reftable, which vaultkit can't write; "
            "convert it with `git refs migrate --ref-format=files`"
        )
    try:
        names, commit = DiskRefsContainer(repo.common_dir, repo.git_dir).follow(Ref(b"HEAD"))
    except SymrefLoop:
        raise VaultError(f"HEAD in {repo.git_dir} leads to no branch; check one out") from None
    ref = os.fsdecode(names[-1])
    # Taking an emptied ref for an unborn branch would cut the history off.
    if commit is None and (repo.common_dir / ref).is_file():
        raise VaultError(f"{repo.common_dir / ref} is damaged; restore it from the end of git's reflog")
    return ref, commit.decode() if commit else None


@contextmanager
def open_objects(repo: Repository, config: Mapping[str, str]) -> Iterator["Objects"]:
    from dulwich.object_format import get_object_format
    from dulwich.object_store import DiskObjectStore

    from vaultkit.git.objects import Objects

    object_format = get_object_format(config.get("extensions.objectformat", "sha1"))
    with closing(DiskObjectStore(repo.common_dir / "objects", object_format=object_format)) as store:
        yield Objects(store, repo)
