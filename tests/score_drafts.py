"""Measures how many faithful drafts the evidence check would hold, and how many planted errors it catches.

    python tests/score_drafts.py VAULTS QMSUM.jsonl.xz [--half tuning] [--show] [--model [NAME]]

VAULTS is a folder with the vaults that `cases/drafts.toml` names. The drafts are model-labelled.
"""

import argparse
import json
import lzma
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vaultkit.evidence.entailment_judge import DEFAULT_MODEL, EntailmentJudge
from vaultkit.evidence.judging import judge
from vaultkit.evidence.source import Source

HALVES = {"tuning": slice(0, None, 2), "test": slice(1, None, 2), "both": slice(None)}


class Draft(NamedTuple):
    source: Source
    subject: str
    error: str  # the kind that its twin has
    faithful: list[str]
    planted: list[str]  # the claims that only its twin has


def drafts(vaults: Path, qmsum: Path, half: str) -> Iterator[Draft]:
    meetings = lzma.decompress(qmsum.read_bytes()).splitlines()
    listed = tomllib.loads((Path(__file__).parent / "cases/drafts.toml").read_text(encoding="utf-8"))
    for draft in listed["draft"][HALVES[half]]:
        path = Path(draft["source"])
        if path.parent.name == "qmsum":
            turns = json.loads(meetings[int(path.name)])["meeting_transcripts"]
            source = Source("\n\n".join(f"**{turn['speaker']}:** {turn['content']}" for turn in turns))
        else:
            source = Source((vaults / path).read_text(encoding="utf-8"), path.stem)
        faithful, twin = (
            re.sub(r"\{(.*?)\|(.*?)\}", side, draft["text"]).strip().splitlines() for side in (r"\1", r"\2")
        )
        planted = [claim for claim in twin if claim not in faithful]
        yield Draft(source, draft["subject"], draft["error"], faithful, planted)


def is_held(draft: Draft, claims: list[str], should_be: bool, options: argparse.Namespace) -> bool:
    judged = {
        claim: judge(claim, draft.source, subject=draft.subject, model=options.model) for claim in claims
    }
    if failed := [one.reason for one in judged.values() if one.is_provisional]:
        raise SystemExit(failed[0])
    held = {claim: one for claim, one in judged.items() if one.verdict in ("contradicted", "unsupported")}
    if options.show and bool(held) != should_be:
        for claim, judgement in (held or judged).items():
            print("missed:" if should_be else "held:", claim, judgement, sep="\n  ")
    return bool(held)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vaults", type=Path)
    parser.add_argument("qmsum", type=Path)
    parser.add_argument("--half", choices=HALVES, default="test")
    parser.add_argument("--show", action="store_true", help="print each mistake")
    parser.add_argument(
        "--model", nargs="?", const=DEFAULT_MODEL, type=EntailmentJudge, help="judge with a local model too"
    )
    options = parser.parse_args()
    kinds, caught, held = Counter(), Counter(), 0
    for draft in drafts(options.vaults, options.qmsum, options.half):
        kinds[draft.error] += 1
        held += is_held(draft, draft.faithful, False, options)
        caught[draft.error] += is_held(draft, draft.planted, True, options)
    print(f"faithful drafts held: {held} of {kinds.total()}")
    print(f"twins caught by their planted error: {caught.total()} of {kinds.total()}")
    print(", ".join(f"{kind} {caught[kind]} of {count}" for kind, count in kinds.items()))


if __name__ == "__main__":
    main()
