"""The state store's one treatment of missing, damaged and newer files."""

from typing import NamedTuple

import pytest

from vaultkit.disk.formats import UnreadableStateError
from vaultkit.errors import ConflictError
from vaultkit.state.store import StateFile


class Count(NamedTuple):
    runs: int = 0


@pytest.fixture
def file(tmp_path):
    return StateFile(tmp_path / "state.json")


def test_a_record_is_missing_until_it_is_written(file):
    assert (file.read(), file.read_as(Count(), "reset it"), file.read_lines()) == (None, None, [])
    file.write({"runs": 2})
    assert (file.read(), file.read_as(Count(), "reset it")) == ({"runs": 2}, Count(2))
    assert list(file.path.parent.glob(".syncthing*")) == []


@pytest.mark.parametrize("data", [b"", b"{", b"[]", b"\xff", b'{"runs": 2}', b'{"format": "1"}'])
def test_damage_reads_as_empty_or_raises_for_a_typed_record(file, data):
    file.path.write_bytes(data)
    assert file.read() == {}
    with pytest.raises(UnreadableStateError, match="is damaged; reset it"):
        file.read_as(Count(), "reset it")


@pytest.mark.parametrize("read", [StateFile.read, StateFile.read_lines])
def test_a_newer_format_is_refused(file, read):
    file.path.write_text('{"format": 2}\n')
    with pytest.raises(UnreadableStateError, match="newer vaultkit"):
        read(file)


def test_create_never_overwrites(file):
    file.create({"runs": 1})
    with pytest.raises(ConflictError):
        file.create({"runs": 2})
    assert file.read() == {"runs": 1}


def test_a_torn_line_costs_no_later_record(file):
    file.path.write_text('{"format": 1, "runs": 1}\n{"form')
    file.append({"runs": 2}, {"runs": 3})
    assert file.read_lines() == [{"runs": 1}, {}, {"runs": 2}, {"runs": 3}]
