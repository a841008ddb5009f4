"""What is most worth doing in a vault, from its gates, its installation and what waits for its owner."""

from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.features.health.gates import Gate
from vaultkit.features.health.installation import InstallationCheck
from vaultkit.features.health.status import Status
from vaultkit.features.health.survey import Case
from vaultkit.wording import counted

# The heading for each gate, part of the installation and kind of waiting work, the most pressing first:
# what may leak or be lost, then what waits for a decision, then upkeep.
HEADINGS = {
    "containment": "Keep private things private",
    "conflicts": "Merge the sync conflicts",
    "requests": "Answer your agents",
    "drafts": "Review the drafts",
    "due": "Do the tasks that are due",
    "git": "Put git in order",
    "syncthing": "Repair Syncthing's rules",
    "hook": "Set up the commit hook",
    "jobs": "Get the scheduled jobs running",
    "setup": "Finish the setup",  # any other part of the installation
    "precision": "Correct the properties",
    "verification": "Repair the links",
    "commits": "Check the commits that bypassed the checks",
    "materia": "Cite the sources",
    "intent": "Describe the pages",
    "currency": "Verify what may be out of date",
    "cost": "Clear the backlog",
}


class Priority(NamedTuple):
    """One thing to do, why, and how."""

    name: str  # a key of HEADINGS
    failed: bool
    reason: str
    step: str
    first: Case | None = None  # the page to start with


def priorities(status: Status, gates: list[Gate], installation: list[InstallationCheck]) -> list[Priority]:
    """Return everything that needs doing: the failures first, and otherwise in the order of `HEADINGS`."""
    found = [_from_gate(gate) for gate in gates if gate.status != "PASS"]
    found += [_from_installation(part) for part in installation if part.status != "PASS"]
    found += _waiting(status)
    found.sort(key=lambda one: (not one.failed, list(HEADINGS).index(one.name)))
    return found


def _from_gate(gate: Gate) -> Priority:
    # The backlog's size has no page to blame. Any other gate without a case has only private ones.
    step = gate.next_step + ("" if gate.worst or gate.name == "cost" else "; `vault doctor` names the pages")
    return Priority(gate.name, gate.status == "FAIL", gate.summary, step, next(iter(gate.worst), None))


def _from_installation(part: InstallationCheck) -> Priority:
    name = part.name if part.name in HEADINGS else "setup"
    return Priority(name, part.status == "FAIL", part.summary, part.next_step)


def _waiting(status: Status) -> Iterator[Priority]:
    for name, count, noun, purpose, step in [
        ("conflicts", status.conflicts, "conflict", "to be merged", "`vault sync status`"),
        ("requests", status.requests, "request", "for approval", "`vault review`"),
        ("drafts", status.queue.pages, "draft", "for review", "`vault triage`, then `vault review`"),
        ("due", status.due.tasks, "due task", "to be done", "`vault tasks --due today`"),
    ]:
        if count:
            reason = f"{counted(count, noun)} {'waits' if count == 1 else 'wait'} {purpose}"
            yield Priority(name, False, reason, step)
