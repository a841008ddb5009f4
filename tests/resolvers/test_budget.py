import signal
import subprocess
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from support import configure

from vaultkit import VaultError
from vaultkit.resolvers.budget import Budget
from vaultkit.resolvers.config import load_caps
from vaultkit.resolvers.state import ResolverState
from vaultkit.sdk import BudgetError

SPENDER = """
import os, sys
from pathlib import Path
from vaultkit.resolvers.budget import Budget, BudgetError
from vaultkit.resolvers.config import load_caps
from vaultkit.resolvers.state import ResolverState

root = Path(sys.argv[1])
budget = Budget(ResolverState(root / "state"), lambda: load_caps(root, lambda: ["a", "b"]))
print(flush=True)
input()
try:
    while budget.reserve("a", "", 0.01):
        print("reserved", flush=True)
except BudgetError:
    os.kill(os.getpid(), 9)
"""


def budget_in(root, clock=lambda: 1e9, **caps):
    configure(root, budget=caps)
    return Budget(ResolverState(root / "state"), lambda: load_caps(root, lambda: ["a", "b"]), clock)


def test_each_cap_binds_its_own_calls(tmp_path):
    budget = budget_in(tmp_path, day="$0.60", entity=0.3, resolvers={"b": ".1"})
    for _ in range(3):
        budget.reserve("a", "wabi.md", 0.1)  # exactly the cap, which floating point would miss
    with pytest.raises(BudgetError, match=r"\$0.00 is left of this page's cap of \$0.30"):
        budget.reserve("a", "wabi.md", 0.000001)
    with pytest.raises(BudgetError, match="its own cap"):
        budget.reserve("b", "sabi.md", 0.11)
    budget.reserve("a", "sabi.md", 0.25)
    with pytest.raises(BudgetError, match=r"\$0.05 is left of the day's cap"):
        budget.reserve("a", "", 0.06)
    today = budget.today()
    assert (today.spent, today.resolvers["b"], today.entities["wabi.md"]) == (0.55, (0, 0.1), (0.3, 0.3))


def test_the_day_ends_at_the_users_midnight(tmp_path):
    now = [datetime(2026, 3, 8, 23, 59, tzinfo=ZoneInfo("America/New_York")).timestamp()]
    budget = budget_in(tmp_path, lambda: now[0], day=1, timezone="america/new york")
    budget.reserve("a", "", 1)
    assert budget.today()[:3] == ("2026-03-08", "America/New_York", 1)
    now[0] += 60
    assert budget.today()[:3] == ("2026-03-09", "America/New_York", 0)


def test_processes_that_race_and_are_killed_cannot_overspend(tmp_path):
    budget = budget_in(tmp_path, day=0.5)
    command = [sys.executable, "-c", SPENDER, tmp_path]
    racers = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(4)]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.write(b"\n")
        racer.stdin.flush()
    assert sum(racer.communicate()[0].count(b"reserved") for racer in racers) == 50
    assert {racer.returncode for racer in racers} == {-signal.SIGKILL}
    assert budget.today().spent == budget.today().unsettled == 0.5


@pytest.mark.parametrize("amount", ["1,50", "-1", "1e3", "nan", "lots"])
def test_an_unclear_amount_is_refused(tmp_path, amount):
    with pytest.raises(VaultError, match=r"budget\.day should be an amount"):
        budget_in(tmp_path, day=amount).today()


def test_a_damaged_ledger_stops_spending_and_is_kept(tmp_path):
    (tmp_path / "state").write_text("not a database" * 99)
    with pytest.raises(VaultError, match="move it away"):
        budget_in(tmp_path, day=1).reserve("a", "", 0.1)
    assert (tmp_path / "state").read_text() == "not a database" * 99
