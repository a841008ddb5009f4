"""The pre-commit hook. It has its own entry point, so that a commit does not import the whole CLI."""

import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from vaultkit.config import GROUPS
from vaultkit.errors import VaultError, explain, printable

if TYPE_CHECKING:
    from vaultkit.features.check.staged import HookResult

MAX_SHOWN = 30


def main() -> int:
    """`vault-hook [GROUP…]`, run from the top of the work tree, where git starts its hooks.

    A refusal exits with 1, or with what the installed script has put in VAULTKIT_REFUSED.
    """
    gc.set_threshold(100_000)  # the modules and a commit's files are many objects, and no garbage
    groups = sys.argv[1:]
    if not set(groups) <= set(GROUPS):
        _say(f"usage: vault-hook [{' | '.join(GROUPS)}]…")
        return 2
    status = 0
    try:
        from vaultkit.features.check.staged import guard

        for judgement in guard(Path.cwd(), groups):
            status = int(os.environ.get("VAULTKIT_REFUSED", "1")) if judgement.refusing else status
            _show(judgement)
    except (VaultError, OSError) as error:
        _say(f"vault: {explain(error)}")
        return status or 2
    finally:
        gc.freeze()  # spares the collector a last pass at exit
    return status


def _show(judgement: "HookResult") -> None:
    root, found, refusing, failure = judgement
    for finding in sorted(found, key=lambda finding: finding.severity != "error")[:MAX_SHOWN]:
        _say(str(finding))
    if len(found) > MAX_SHOWN:
        _say(f"… and {len(found) - MAX_SHOWN} more: see `vault check --staged`")
    if failure:
        cause = explain(failure) if isinstance(failure, VaultError | OSError) else type(failure).__name__
        _say(f"vault: warning: only secrets were looked for ({cause}); run `vault check --staged`")
    if refusing:
        _say(f"vault: commit refused; nothing was lost. {_remedy(root, {one.rule for one in refusing})}")


def _remedy(root: Path, rules: set[str]) -> str:
    import shlex

    fixable = {"uncited", "missing-backlink"}
    if rules.isdisjoint(fixable):
        return "Fix the errors above and stage the result."
    folder = os.path.relpath(root)
    vault = "vault" if folder == "." else f"vault -C {shlex.quote(folder)}"
    run = f"`{vault} check --fix`"
    if "uncited" in rules:
        run = f"`{vault} check --fix --cite LABEL`, where LABEL is the source, best a [[page]] or a URL"
    if by_hand := sorted(rules - fixable):
        return f"Fix the {' and '.join(by_hand)} errors by hand, then run {run}."
    return f"To fix it, run {run}."


def _say(text: str) -> None:
    sys.stderr.buffer.write(f"{printable(text)}\n".encode())


if __name__ == "__main__":
    status = main()
    sys.stderr.flush()
    os._exit(status)  # all is closed, and Python's own teardown would add a twentieth to each commit
