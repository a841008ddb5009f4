"""What was undone, so that nothing automatic does it again."""

from vaultkit.store.git import Repository, run_git


def undone_inputs(repo: Repository) -> set[str]:
    """The `Vault-Input` of each undone transaction, which its undo repeats."""
    options = (
        "--grep=^Vault-Undoes: ",
        "--format=%(trailers:key=Vault-Input,valueonly)",
        "--no-show-signature",
    )
    return set(
        run_git(repo.root, "log", *options, "HEAD", "--", ok=(0, 128)).decode(errors="replace").split()
    )
