"""The commits that carry a trailer. History is the record of what was done, so that it is done once."""

from collections.abc import Iterator

from vaultkit.git import LOG, Repository, run_git
from vaultkit.git.messages import parse


def commits_with(repo: Repository, trailer: str, *revisions: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each one's id and trailers, newest first. A revision that is not there, or not yet, is passed over."""
    options = ("--topo-order", "--ignore-missing", "--format=%H %B", "--basic-regexp", f"--grep=^{trailer}: ")
    found = run_git(repo.root, *LOG, *options, *(revisions or ["HEAD"]), "--")
    for record in found.decode(errors="replace").split("\0")[:-1]:
        commit, _, message = record.partition(" ")
        yield from ((commit, trailers) for trailers in trailer_blocks(message, trailer))


def trailer_blocks(message: str, trailer: str) -> list[dict[str, str]]:
    """Each paragraph of trailers that has this one, last first. A squash leaves several in a message."""
    _, *paragraphs = message.replace("\r\n", "\n").strip().split("\n\n")
    blocks = (parse(f"Subject\n\n{one}")[1] for one in reversed(paragraphs) if f"{trailer}: " in one)
    return [block for block in blocks if trailer in block]
