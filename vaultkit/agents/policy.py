"""Deciding whether an agent's request is allowed, denied or held for the owner's approval."""

from pathlib import Path
from typing import Literal

from vaultkit.agents.writes import DECISIONS
from vaultkit.config import Settings
from vaultkit.disk.machine import Grant, load_grants
from vaultkit.disk.settings import load_settings
from vaultkit.errors import RefusedError
from vaultkit.markdown.paths import fold
from vaultkit.writer.access import agent_name, may_propose

Decision = Literal["allow", "approve", "deny"]


def load_policy(root: Path, agent: str) -> tuple[Grant, Settings]:
    """Return an agent's permissions and the vault's settings. Raise for an unknown action or decision."""
    return load_grants(root, DECISIONS).get(fold(agent_name(agent)), Grant()), load_settings(root)


def decide(grant: Grant, settings: Settings, action: str, beyond: str | None = None) -> Decision:
    """Return the policy's decision. `beyond` is a path to be written outside the agent's folders."""
    usual = grant.actions.get(action, "allow")
    if action == "absorb" and action not in grant.actions:  # it edits pages, so it is no way round `apply`
        usual = grant.actions.get("apply", "allow")
    if usual == "deny":
        return "deny"
    if beyond is None:
        return "approve" if usual == "approve" else "allow"
    return "approve" if may_propose(grant, settings, beyond) else "deny"


class DeniedError(RefusedError):
    """The policy denies the request."""

    code = "denied"


def denial(agent: str, action: str) -> DeniedError:
    return DeniedError(
        f"{agent} is refused: the machine's config denies it the action `{action}`; ask the owner"
    )
