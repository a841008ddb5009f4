"""Reading and writing git's objects with dulwich."""

import hashlib
import io
import os
import re
import stat
import zlib
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from dulwich.object_store import DiskObjectStore
from dulwich.objects import Blob, Commit, ObjectID, ShaFile, Tree, object_header
from dulwich.pack import UnpackedObject, write_pack_data

from vaultkit.disk.atomic import write_new
from vaultkit.disk.large import LargeFile, chunks
from vaultkit.errors import RefusedError, VaultError
from vaultkit.git import Repository, TreeEntry, run_git

MAX_LOOSE = 100  # more objects than this are one pack, which saves an fsync for each

_SUBMODULE = 0o160000
_PARTIAL_CLONE = r"^(extensions\.partialclone|remote\..*\.promisor)$"  # the settings that mark one

# A tree's entries as git stores them, each under the name that it is sorted by: a folder's ends in '/'.
# dulwich's Tree would format every entry again, which in a large folder is a tenth of a write.
Rows = dict[bytes, bytes]


class Objects:
    """An object store whose new objects stay in memory until they are saved."""

    def __init__(self, store: DiskObjectStore, repo: Repository) -> None:
        self._store, self._repo = store, repo
        self._row = re.compile(rb"(?s)(([0-7]+) ([^\0]+)\0.{%d})" % store.object_format.oid_length)
        self._trees: dict[str, Rows] = {}
        self._new: dict[str, tuple[int, bytes]] = {}  # each one's type and bytes
        self._saved: set[str] = set()
        self.null_id = "0" * store.object_format.hex_length

    def blob(self, id: str) -> bytes:
        return self._read(id, Blob)

    def blob_id(self, data: bytes) -> str:
        if not isinstance(data, LargeFile):
            return self._id(Blob, data)
        digest = hashlib.new(self._store.object_format.name, b"blob %d\0" % data.file.stat().st_size)
        for chunk in chunks(data):
            digest.update(chunk)
        return digest.hexdigest()

    def tree_of(self, commit: str | None) -> str | None:
        if not commit:
            return None
        if not (tree := re.match(rb"tree ([0-9a-f]+)\n", self._read(commit, Commit))):
            raise self._damaged(commit)
        return tree[1].decode()

    def lookup(self, tree: str | None, path: str) -> TreeEntry | None:
        """Return the entry of the file at a path in a tree, if any."""
        entry = TreeEntry(stat.S_IFDIR, tree) if tree else None
        for name in os.fsencode(path).split(b"/"):
            if entry is None or not stat.S_ISDIR(entry.mode):
                return None
            entry = _child(self._tree(entry.id), name)
            if entry and entry.mode == _SUBMODULE:
                raise RefusedError(f"{path}: {os.fsdecode(name)} is a submodule; make the change there")
        return None if entry is None or stat.S_ISDIR(entry.mode) else entry

    def add_blob(self, data: bytes) -> str:
        return self._add(Blob, data)

    def add_tree(self, base: str | None, changes: Mapping[str, TreeEntry | None]) -> str:
        """Add a copy of the tree `base` with files set or, for None, removed. Return its id."""
        return self._add_tree(self._changed(base, changes))

    def _add_tree(self, tree: Rows) -> str:
        id = self._add(Tree, b"".join(map(tree.__getitem__, sorted(tree))))
        self._trees[id] = tree
        return id

    def _changed(self, base: str | None, changes: Mapping[str, TreeEntry | None]) -> Rows:
        tree = self._tree(base) if base else {}
        self._trees.pop(base or "", None)  # it is about to be changed in place
        below: dict[bytes, dict[str, TreeEntry | None]] = defaultdict(dict)
        for path, entry in changes.items():
            name, _, rest = path.partition("/")
            below[os.fsencode(name)][rest] = entry
        for key, inside in below.items():
            old = _child(tree, key)
            new = self._changed_child(old, inside)
            if old:
                del tree[_sort_key(key, old.mode)]
            if new:
                tree[_sort_key(key, new.mode)] = b"%o %b\0%b" % (new.mode, key, bytes.fromhex(new.id))
        return tree

    def _changed_child(self, old: TreeEntry | None, inside: dict[str, TreeEntry | None]) -> TreeEntry | None:
        """Return a tree entry after changes: those below it and, under '', the one to the entry itself."""
        folder = old.id if old and stat.S_ISDIR(old.mode) else None
        file = inside.pop("", None if folder else old)
        if file and file != old:
            return file
        if inside:
            tree = self._changed(folder, inside)
            return TreeEntry(stat.S_IFDIR, self._add_tree(tree)) if tree else file
        return old if folder else file

    def add_commit(self, tree: str, parent: str | None, author: str, committer: str, message: str) -> str:
        """Add a commit and return its id. Author and committer are like 'Name <address> seconds zone'."""
        parents = f"parent {parent}\n" if parent else ""
        header = os.fsencode(f"tree {tree}\n{parents}author {author}\ncommitter {committer}\n\n")
        return self._add(Commit, header + message.encode())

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

    def _id(self, kind: type[ShaFile], data: bytes) -> str:
        header = object_header(kind.type_num, len(data))
        return hashlib.new(self._store.object_format.name, header + data).hexdigest()

    def _add(self, kind: type[ShaFile], data: bytes) -> str:
        self._new[id := self._id(kind, data)] = kind.type_num, data
        return id

    def _read(self, id: str, kind: type[ShaFile]) -> bytes:
        try:
            found, data = self._new.get(id) or self._store.get_raw(ObjectID(id.encode()))
        except KeyError:
            return self._fetched(id, kind)
        except Exception as error:  # each kind of damage has an exception of its own
            raise self._damaged(id) from error
        if found != kind.type_num:
            raise self._damaged(id)
        return data

    def _fetched(self, id: str, kind: type[ShaFile]) -> bytes:
        """Read an object through git, which fetches what a partial clone left out."""
        root = self._repo.root
        if not run_git(root, "config", "--get-regexp", _PARTIAL_CLONE, ok=(0, 1)):
            raise self._damaged(id)
        try:
            return run_git(root, "cat-file", kind.type_name.decode(), id)
        except VaultError as error:
            advice = "try again when its remote can be reached"
            raise VaultError(f"this partial clone must fetch object {id[:12]}; {advice}. {error}") from None

    def _tree(self, id: str) -> Rows:
        if id not in self._trees:
            rows = self._row.findall(data := self._read(id, Tree))
            tree = {_sort_key(name, int(mode, 8)): row for row, mode, name in rows}
            if sum(map(len, tree.values())) != len(data):
                raise self._damaged(id)
            self._trees[id] = tree
        return self._trees[id]

    def _damaged(self, id: str) -> VaultError:
        return VaultError(f"git's object {id} in {self._store.path!s} is missing or damaged; run `git fsck`")


def _sort_key(name: bytes, mode: int) -> bytes:
    return name + b"/" if stat.S_ISDIR(mode) else name


def _child(tree: Rows, name: bytes) -> TreeEntry | None:
    if not (row := tree.get(name) or tree.get(name + b"/")):
        return None
    return TreeEntry(int(row.partition(b" ")[0], 8), row.partition(b"\0")[2].hex())
