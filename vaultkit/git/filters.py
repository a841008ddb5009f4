"""Reading blobs through git's smudge filters, such as the one that decrypts a git-crypt file."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from vaultkit.git import Repository, run_git, split_paths
from vaultkit.markdown.patterns import lazy_pattern

_BREAKS_BATCH = lazy_pattern(r"\A[ \t]|[\r\n]")  # what a path can't hold in `git cat-file --batch`


class Filters:
    """The smudge filters of one commit or, without one, of the work tree."""

    def __init__(self, repo: Repository, commit: str | None = None) -> None:
        self._repo, self._commit = repo, commit

    def at(self, commit: str) -> "Filters":
        """Return a commit's filters. Git's config is not read again."""
        other = Filters(self._repo, commit)
        other._configured = self._configured
        return other

    def drivers(self, paths: Collection[str]) -> dict[str, str]:
        """Return the name of the filter for each of the paths that has one."""
        if not paths or not self._configured:
            return {}
        from vaultkit.git.conversion import attributes_of  # imported only if there are filters

        with self._attributes() as (options, env):
            found = attributes_of(self._repo._replace(env=env), paths, *options)
        return {path: one["filter"] for path, one in found.items() if one.get("filter") in self._configured}

    @cached_property
    def _configured(self) -> set[str]:
        options = ("-z", "--name-only", "--get-regexp", r"^filter\..*\.(smudge|process)$")
        keys = split_paths(run_git(self._repo.root, "config", *options, ok=(0, 1)))
        return {key.removeprefix("filter.").rpartition(".")[0] for key in keys}

    @contextmanager
    def _attributes(self) -> Iterator[tuple[Sequence[str], Mapping[str, str]]]:
        """Yield options and environment for `check-attr`. An index stands in for git 2.40's `--source`."""
        top, files = self._repo.top, ":(glob)**/.gitattributes"
        if not self._commit or not run_git(top, "diff-index", self._commit, "--", files):
            yield (), {}
            return
        import tempfile  # imported only if there are filters

        with tempfile.TemporaryDirectory() as scratch:
            env = {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
            run_git(top, "-c", "core.splitIndex=false", "read-tree", self._commit, env=env)
            yield ("--cached",), env


def smudged(repo: Repository, driver: str, blobs: Sequence[tuple[str, str]]) -> list[bytes]:
    """Run a smudge filter on blobs, each given as a path and an id, in one git process."""
    # The sizes that git prints are those of the blobs, so a random header divides the output.
    header = os.urandom(16).hex()
    asked = "".join(f"{blob} {_BREAKS_BATCH.sub('_', repo.prefix + path)}\n" for path, blob in blobs)
    with default_filter(driver) as options:
        command = (*options, "cat-file", f"--batch={header}", "--filters")
        output = run_git(repo.top, *command, stdin=os.fsencode(asked))
    return [part[:-1] for part in output.split(f"{header}\n".encode())[1:]]


@contextmanager
def default_filter(driver: str) -> Iterator[Sequence[str]]:
    """Yield git options that apply a filter even to a file that no longer has the attribute."""
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "attributes")).write_text(f"* filter={driver}\n")
        yield "-c", f"core.attributesFile={file}"
