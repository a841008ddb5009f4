"""Reading and writing git's objects with dulwich."""

import hashlib
import io
import os
import stat
import zlib
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from dulwich.object_store import DiskObjectStore
from dulwich.objects import Blob, Commit, ObjectID, ShaFile, Tree, object_header
from dulwich.pack import UnpackedObject, write_pack_data

from vaultkit.disk.atomic import write_new
from vaultkit.disk.large import LargeFile, chunks
from vaultkit.errors import RefusedError, VaultError
from vaultkit.git import Repository, TreeEntry, run_git

MAX_LOOSE = 100  # more objects than this are one pack, which saves an fsync for each

_SUBMODULE = 0o160000

Kind = TypeVar("Kind", bound=ShaFile)


class Objects:
    """An object store whose new objects stay in memory until they are saved."""

    def __init__(self, store: DiskObjectStore) -> None:
        self._store = store
        self._known: dict[str, ShaFile] = {}
        self._new: dict[str, tuple[int, bytes]] = {}  # types and bytes, since a parsed tree is changed later
        self._saved: set[str] = set()
        self.null_id = "0" * store.object_format.hex_length

    def blob(self, id: str) -> bytes:
        return self._read(id, Blob).data

    def blob_id(self, data: bytes) -> str:
        if not isinstance(data, LargeFile):
            return self._id(Blob.from_string(data))
        digest = hashlib.new(self._store.object_format.name, b"blob %d\0" % data.file.stat().st_size)
        for chunk in chunks(data):
            digest.update(chunk)
        return digest.hexdigest()

    def tree_of(self, commit: str | None) -> str | None:
        return self._read(commit, Commit).tree.decode() if commit else None

    def lookup(self, tree: str | None, path: str) -> TreeEntry | None:
        """Return the entry of the file at a path in a tree, if any."""
        entry = TreeEntry(stat.S_IFDIR, tree) if tree else None
        for name in os.fsencode(path).split(b"/"):
            if entry is None or not stat.S_ISDIR(entry.mode):
                return None
            entry = _child(self._read(entry.id, Tree), name)
            if entry and entry.mode == _SUBMODULE:
                raise RefusedError(f"{path}: {os.fsdecode(name)} is a submodule; make the change there")
        return None if entry is None or stat.S_ISDIR(entry.mode) else entry

    def add_blob(self, data: bytes) -> str:
        return self._add(Blob.from_string(data))

    def add_tree(self, base: str | None, changes: Mapping[str, TreeEntry | None]) -> str:
        """Add a copy of the tree `base` with files set or, for None, removed. Return its id."""
        return self._add(self._changed(base, changes))

    def _changed(self, base: str | None, changes: Mapping[str, TreeEntry | None]) -> Tree:
        tree = self._read(base, Tree) if base else Tree()
        self._known.pop(base or "", None)  # it is about to be changed in place
        below: dict[bytes, dict[str, TreeEntry | None]] = defaultdict(dict)
        for path, entry in changes.items():
            name, _, rest = path.partition("/")
            below[os.fsencode(name)][rest] = entry
        for key, inside in below.items():
            entry = self._changed_child(_child(tree, key), inside)
            if entry:
                tree.add(key, entry.mode, ObjectID(entry.id.encode()))
            elif key in tree:
                del tree[key]
        return tree

    def _changed_child(self, old: TreeEntry | None, inside: dict[str, TreeEntry | None]) -> TreeEntry | None:
        """Return a tree entry after changes: those below it and, under '', the one to the entry itself."""
        folder = old.id if old and stat.S_ISDIR(old.mode) else None
        file = inside.pop("", None if folder else old)
        if file and file != old:
            return file
        if inside:
            tree = self._changed(folder, inside)
            return TreeEntry(stat.S_IFDIR, self._add(tree)) if len(tree) else file
        return old if folder else file

    def add_commit(self, tree: str, parent: str | None, author: str, committer: str, message: str) -> str:
        """Add a commit and return its id. Author and committer are like 'Name <address> seconds zone'."""
        parents = f"parent {parent}\n" if parent else ""
        header = os.fsencode(f"tree {tree}\n{parents}author {author}\ncommitter {committer}\n\n")
        return self._add(Commit.from_string(header + message.encode()))

    def save(self, repo: Repository, scratch: Path) -> None:
        """Write the new objects. dulwich would leave a lock behind in a crash, and block the retry."""
        unsaved = {id: new for id, new in self._new.items() if id not in self._saved}
        self._saved |= unsaved.keys()
        if len(unsaved) > MAX_LOOSE:
            self._save_as_pack(repo, unsaved)
            return
        for id, (kind, data) in unsaved.items():
            file = Path(self._store.path, id[:2], id[2:])
            try:
                os.utime(file)  # so that no `git gc` prunes it before the ref moves
            except OSError:
                write_new(scratch / id, zlib.compress(object_header(kind, len(data)) + data, level=1), 0o644)
                file.parent.mkdir(exist_ok=True)
                (scratch / id).replace(file)

    def added_by_git(self, id: str) -> str:
        """Count an object that git has written among the saved ones."""
        self._saved.add(id)
        return id

    def are_saved(self, repo: Repository) -> bool:
        """Whether the saved objects are still there. Until a ref leads to them, git may prune them."""
        packed = "\n".join(id for id in self._saved if not Path(self._store.path, id[:2], id[2:]).exists())
        return not packed or b"missing" not in run_git(
            repo.root, "cat-file", "--batch-check", stdin=packed.encode()
        )

    def _save_as_pack(self, repo: Repository, objects: Mapping[str, tuple[int, bytes]]) -> None:
        """Write objects as one pack. Git indexes it, since dulwich's index always uses SHA-1."""
        pack = io.BytesIO()
        records = (
            UnpackedObject(kind, decomp_chunks=[data], sha=bytes.fromhex(id))
            for id, (kind, data) in objects.items()
        )
        write_pack_data(
            pack, records, self._store.object_format, num_records=len(objects), compression_level=1
        )
        run_git(
            repo.root, "-c", "core.fsync=pack,pack-metadata", "index-pack", "--stdin", stdin=pack.getvalue()
        )

    def _id(self, made: ShaFile) -> str:
        return made.get_id(self._store.object_format).decode()

    def _add(self, made: ShaFile) -> str:
        id = self._id(made)
        self._new[id], self._known[id] = (made.type_num, made.as_raw_string()), made
        return id

    def _read(self, id: str, kind: type[Kind]) -> Kind:
        if id not in self._known:
            try:
                raw = self._new.get(id) or self._store.get_raw(ObjectID(id.encode()))
                self._known[id] = ShaFile.from_raw_string(*raw, object_format=self._store.object_format)
            except Exception as error:  # each kind of damage has an exception of its own
                raise self._damaged(id) from error
        found = self._known[id]
        if not isinstance(found, kind):
            raise self._damaged(id)
        return found

    def _damaged(self, id: str) -> VaultError:
        return VaultError(f"git's object {id} in {self._store.path!s} is missing or damaged; run `git fsck`")


def _child(tree: Tree, name: bytes) -> TreeEntry | None:
    if name not in tree:
        return None
    mode, id = tree[name]
    return TreeEntry(mode, id.decode())
