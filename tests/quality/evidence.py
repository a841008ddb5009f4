"""How often claims are judged rightly, against their sources and against each other."""

import os
import random
import re
import tomllib
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from unittest import mock

from quality import data
from quality.data import CASES, HALVES, Half, vault_of
from vaultkit.evidence.claims import read_claims
from vaultkit.evidence.entailment_judge import DEFAULT_MODEL, EntailmentJudge
from vaultkit.evidence.judging import judge
from vaultkit.evidence.models import NO_MODEL, RUN_OVERRIDE
from vaultkit.evidence.source import Source
from vaultkit.features.disagreements.finding import Comparer, is_comparable


class Draft(NamedTuple):
    source: Source
    subject: str
    error: str  # the kind that its twin has
    faithful: list[str]
    planted: list[str]  # the claims that only its twin has


def _draft(listed, vaults, meetings):
    path = Path(listed["source"])
    if path.parent.name == "qmsum":
        source = Source("\n\n".join(f"**{speaker}:** {text}" for speaker, text in meetings[int(path.name)]))
    else:
        source = Source((vaults / path).read_text(encoding="utf-8"), path.stem)
    faithful, twin = (
        re.sub(r"\{(.*?)\|(.*?)\}", side, listed["text"]).strip().splitlines() for side in (r"\1", r"\2")
    )
    planted = [claim for claim in twin if claim not in faithful]
    return Draft(source, listed["subject"], listed["error"], faithful, planted)


def _require_final(judged):
    if failed := [one.reason for one in judged if one.is_provisional]:
        raise SystemExit(f"the model did not judge: {failed[0]}")


def drafts(
    vaults: Path,
    qmsum: Path,
    half: Half = "test",
    model: bool = False,
    show: bool = False,
    labels: Path = CASES / "drafts.toml",
):
    """Count the faithful drafts that triage would hold, and the planted errors that it would catch.

    VAULTS has the folders help-en, help-ja, hub and kepano. --show prints each mistake.
    """
    meetings, local = data.qmsum(qmsum), EntailmentJudge(DEFAULT_MODEL) if model else None

    def is_held(draft, claims, should_be):
        judged = {claim: judge(claim, draft.source, subject=draft.subject, model=local) for claim in claims}
        _require_final(judged.values())
        held = {claim: one for claim, one in judged.items() if one.verdict in ("contradicted", "unsupported")}
        if show and bool(held) != should_be:
            for claim, judgement in (held or judged).items():
                print("missed:" if should_be else "held:", claim, judgement, sep="\n  ")
        return bool(held)

    kinds, caught, held = Counter(), Counter(), 0
    for listed in tomllib.loads(labels.read_text(encoding="utf-8"))["draft"][HALVES[half]]:
        draft = _draft(listed, vaults, meetings)
        kinds[draft.error] += 1
        held += is_held(draft, draft.faithful, False)
        caught[draft.error] += is_held(draft, draft.planted, True)
    return {
        "faithful drafts held": f"{held} of {kinds.total()}",
        "twins caught": f"{caught.total()} of {kinds.total()}",
    } | {f"  {kind}": f"{caught[kind]} of {count}" for kind, count in kinds.items()}


def _as_notes(labelled):
    """Return a note for each claim, and the page that it cites."""
    notes = {f"claims/{n}.md": f"{one.text} [Source: [[source-{n}]]]\n" for n, one in enumerate(labelled)}
    return notes, {f"sources/source-{n}.md": f"{one.source}\n" for n, one in enumerate(labelled)}


def claims(file: Path, model: bool = False, held_out: bool = False, every: int = 1):
    """Judge the claims of WiCE or FM2, each as a note that cites its source.

    --held-out takes 300 of FM2. The thresholds were fitted to the 350 before them in a seeded shuffle.
    """
    labelled = data.labelled_claims(file)
    if held_out:
        random.Random(0).shuffle(labelled)
        labelled = labelled[350:650]
    notes, sources = _as_notes(labelled := labelled[::every])
    chosen = {RUN_OVERRIDE: DEFAULT_MODEL if model else NO_MODEL}
    with mock.patch.dict(os.environ, chosen), vault_of(notes | sources) as vault:
        _require_final(judged := vault.evidence("claims").claims)
    true, false = [], []
    for path, claim in zip(notes, labelled, strict=True):
        (true if claim.is_true else false).append({one.verdict for one in judged if one.path == path})
    refused, passed = (
        fmean(own != {"supported"} for own in true),
        fmean(own == {"supported"} for own in false),
    )
    return {
        "claims": len(labelled),
        "balanced accuracy": 1 - (refused + passed) / 2,
        "false claims that pass": passed,
        "true claims that don't pass": refused,
        "true claims called contradicted": f"{sum('contradicted' in own for own in true)} of {len(true)}",
    }


def disagreements(source: Path):
    """List the pairs of claims that disagree in a vault, BrainBench or FM2. Read them to tell false ones."""
    if source.is_dir():
        pages = data.brainbench(source)[0] or data.pages_in(source)
    else:
        notes, sources = _as_notes(data.labelled_claims(source))
        pages = {path: text.partition(" [Source")[0] for path, text in notes.items()} | sources
    with vault_of(pages, in_git=True) as vault:
        view = vault._storage.disk()
        paths = [path for path in view.paths() if is_comparable(view, path)]
        pairs = Comparer(vault._manager, view, paths).disagreements()
        count = sum(len(read_claims(vault._manager.read(path))) for path in paths)
    listed = {
        f"{number}. {pair.difference}": "".join(f"\n  {side.path}: {side.claim.text}" for side in pair.sides)
        for number, pair in enumerate(pairs, 1)
    }
    return {"claims": count, "pairs": len(pairs)} | listed
