from support import write

from vaultkit.index import database
from vaultkit.index.database import code_version


def test_an_upgrade_changes_the_stamp_only_for_processes_that_start_after_it(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_PACKAGE", write(tmp_path, {"rule.py": "old"}))
    running = code_version("rule.py")
    write(tmp_path, {"rule.py": "new"})
    assert code_version("rule.py") == running
    code_version.cache_clear()
    assert code_version("rule.py") != running
