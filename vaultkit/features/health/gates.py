"""The doctor's seven gates (health checks). Each reports a status, the worst cases and a next step."""

import re
from collections.abc import Callable, Mapping
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from vaultkit.features.health import symptoms
from vaultkit.features.health.survey import STATUSES, Case, Status, Survey, Symptom
from vaultkit.markdown.secrets import redact

MAX_WORST = 3

# Each gate's name in JSON, and the function that checks it. The function's name is the gate's title.
GATES = {
    "intent": symptoms.descriptions,
    "precision": symptoms.properties,
    "materia": symptoms.sources,
    "containment": symptoms.privacy,
    "currency": symptoms.freshness,
    "cost": symptoms.backlog,
    "verification": symptoms.links,
}


class Gate(NamedTuple):
    """The result of one gate."""

    name: str
    status: Status
    summary: str
    figures: Mapping[str, int]
    worst: tuple[Case, ...]
    next_step: str  # empty when it passes

    @property
    def title(self) -> str:
        """The name shown to people, such as "Sources" for `materia`."""
        return GATES[self.name].__name__.capitalize()


def check_gates(survey: Survey) -> list[Gate]:
    """Run every gate, and return the results in the order in which they are shown."""
    return [_gate(name, check(survey), survey.shown) for name, check in GATES.items()]


def _gate(name: str, inspection: symptoms.GateInspection, shown: Callable[[str], bool]) -> Gate:
    found = [one for one in inspection.symptoms if one.number]
    found.sort(key=lambda one: -STATUSES.index(one.status))
    not_passing = [one for one in found if one.status != "PASS"]
    # Take cases from each symptom in rotation, so that a frequent one hides no other.
    rounds = zip_longest(*((case for case in one.cases if shown(case.path)) for one in not_passing))
    worst = islice(filter(None, chain.from_iterable(rounds)), MAX_WORST)
    return Gate(
        name=name,
        status=not_passing[0].status if not_passing else "PASS",
        summary=f"{inspection.scope}: {', '.join(map(_phrase, found))}" if found else inspection.scope,
        figures=inspection.figures | {one.figure: one.number for one in inspection.symptoms},
        worst=tuple(Case(redact(path), redact(remark)) for path, remark in worst),
        next_step=not_passing[0].step if not_passing else "",
    )


def _phrase(symptom: Symptom) -> str:
    """Format a symptom's count and label, in which `(singular|plural)` gives the endings."""
    label = re.sub(r"\((\w*)\|(\w*)\)", r"\1" if symptom.number == 1 else r"\2", symptom.label)
    return f"{symptom.number:,} {label}"
