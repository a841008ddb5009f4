"""`vault doctor`: the gates, the installation checks and the findings, from one survey of the vault."""

from collections.abc import Callable
from datetime import date, datetime
from typing import NamedTuple

from vaultkit.checks.runner import findings
from vaultkit.disk.settings import is_vault
from vaultkit.errors import Finding
from vaultkit.features.health.gates import Gate, check_gates
from vaultkit.features.health.installation import InstallationCheck, installation
from vaultkit.features.health.survey import Survey
from vaultkit.schedule.scheduler import JobStatus
from vaultkit.writer.manager import TransactionManager


class Examination(NamedTuple):
    """The result of `vault doctor`."""

    gates: list[Gate]
    installation: list[InstallationCheck]
    findings: list[Finding]  # as `check` gives them, without "did you mean"
    how_to_start: str  # empty once a page is durable

    @property
    def failed(self) -> bool:
        """Whether a gate or an installation check has the status FAIL."""
        return "FAIL" in [*(gate.status for gate in self.gates), *(part.status for part in self.installation)]


def examine(manager: TransactionManager, jobs: Callable[[], list[JobStatus]] | None) -> Examination:
    """Run the gates and the installation checks. Without `jobs`, scheduled jobs are not checked."""
    survey = survey_of(manager)
    return Examination(
        check_gates(survey),
        installation(manager, survey, jobs, datetime.now().astimezone()),
        findings(survey.verdicts, guess=False),
        "" if survey.durable else _how_to_start(manager),
    )


def survey_of(manager: TransactionManager) -> Survey:
    """Return today's survey of the whole vault."""
    return Survey(manager.view(), date.today(), repo=manager.storage.repository)


def _how_to_start(manager: TransactionManager) -> str:
    first = "" if is_vault(manager.storage.root) else "run `vault init`, then "
    return (
        "No page is durable yet, so your notes were judged as they are. "
        f"To start, {first}make a folder durable with `vault adopt FOLDER --type TYPE`, "
        "or write a draft with `vault add`."
    )
