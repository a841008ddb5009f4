"""Commands that reach outside the vault: import, export, enrichment and checking URLs."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.common import AgentOption, DryRunFlag, JsonFlag, PathsArgument, opened
from vaultkit.cli.output import note
from vaultkit.cli.terminal import cut, is_cut
from vaultkit.errors import VaultError
from vaultkit.vault.services import CONFIDENCE
from vaultkit.wording import counted

if TYPE_CHECKING:
    from vaultkit.features.enrich.run import Enriched, PageOutcome
    from vaultkit.features.imports.sources import Imported
    from vaultkit.features.integrity.problems import Inspection, Problem

IMPORT_LABELS = {
    "skipped": "skipped",
    "unread": "not read",
    "added": "added",
    "extended": "extended",
    "waiting": "waiting for approval",
    "known": "already here",
    "discarded": "discarded earlier",
}
PROBLEM_KINDS = {"bare-tweet": "bare tweet", "dead-url": "dead URL", "unverified": "unverified URL"}


def import_(
    context: typer.Context,
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE",
            help="A URL, .html, .pdf, .docx, .txt, .md, .vtt, .srt, .eml, .mbox, a recording, "
            "Discord's .json, or a Slack or vault export.",
        ),
    ],
    channel: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this Slack channel.")
    ] = None,
    thread: Annotated[str | None, typer.Option(metavar="LINK", help="Only this Slack thread.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Take more than 50 new threads.")] = False,
    again: Annotated[bool, typer.Option("--again", help="Also what was imported and discarded.")] = False,
    shared: Annotated[
        bool, typer.Option("--shared", help="Put a Discord channel in intake, not in private/.")
    ] = False,
    agent: AgentOption = None,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Turn web pages, documents, transcripts, threads or another vault's export into drafts, once each.

    vault import https://example.org/wabi paper.pdf
    """
    with opened(context, as_json, dry_run) as (vault, output):
        report = vault.imports.run(
            sources,
            channels=channel or (),
            thread=thread,
            all=everything,
            again=again,
            shared=shared,
            agent=agent,
        )
        output.show(report, _import_lines(report))
    raise typer.Exit(any(item.status == "skipped" for item in report.items))


def _import_lines(report: "Imported") -> Iterator[object]:
    counts = Counter(item.status for item in report.items)
    is_short = not is_cut(report.items)
    shown = [
        item for item in report.items if is_short or item.note or item.status not in ("known", "discarded")
    ]
    shown.sort(key=lambda item: ([*IMPORT_LABELS].index(item.status), not item.note))
    yield from cut(
        shown,
        lambda item: (
            f"{IMPORT_LABELS[item.status]}: {item.path or item.what}{f': {item.note}' if item.note else ''}"
        ),
    )
    summary = [f"{number:,} {IMPORT_LABELS[status]}" for status, number in counts.items() if report.items[1:]]
    if report.commits:
        summary.append(
            counted(len(report.commits), "commit")
            if report.commits[1:]
            else f"committed {report.commits[0][:10]}"
        )
    if report.cost:
        summary.append(f"cost ${report.cost:.4f}")
    if summary:
        yield f"{', '.join(summary).capitalize()}."
    if not report.items:
        yield "There is nothing in it to import."
    if counts["discarded"]:
        yield "--again brings back what was discarded."
    if counts["waiting"]:
        yield "`vault review` shows what waits."


def export(
    context: typer.Context,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new or empty folder, or an earlier export.")
    ] = None,
    onyx: Annotated[bool, typer.Option("--onyx", help="Export to the Onyx connector instead.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the changes, and make none.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Keep a read-only copy of the shareable durable pages in a folder or in Onyx.

    vault export --out ../shared-notes
    """
    with opened(context, as_json, dry_run) as (vault, output):
        if onyx == (out is not None):
            raise VaultError("name one place to export to: `--out DIR` or `--onyx`")
        report = vault.exports.to_folder(out) if out else vault.exports.to_onyx()
        changes = dict.fromkeys(report.removed, "remove") | dict.fromkeys(report.written, "write")
        lines = [
            *_listed("Left out, though durable and not private:", report.withheld),
            *_listed("Changes:", changes if dry_run else {}),
            *_listed("Failed:", report.failed),
            f"{counted(len(report.included), 'page')} in {out or 'Onyx'}: {len(report.written):,} written, "
            f"{len(report.removed):,} removed. {counted(report.excluded, 'page')} left out.",
        ]
        output.show(report, lines)
        if not report.included and not report.withheld and not report.failed:
            note(
                "No durable page is shareable yet. After `vault init`, make a folder of notes durable with "
                "`vault adopt FOLDER --type TYPE`, or promote drafts with `vault triage`."
            )
    raise typer.Exit(1 if report.failed else 0)


def _listed(heading: str, notes: Mapping[str, str]) -> Iterator[object]:
    if notes:
        yield heading
    yield from cut([f"  {path}: {text}" for path, text in notes.items()])


def enrich(
    context: typer.Context,
    page: Annotated[str | None, typer.Argument(help="By default, the people and organizations due.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Pay for a new answer about the page.")] = False,
    limit: Annotated[
        int, typer.Option(metavar="N", min=0, help="Start from at most so many pages; 0 is no limit.")
    ] = 10,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be asked, and the most it could cost.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Add what the web says of a page, with its sources. This costs money.

    vault enrich sen-no-rikyu --dry-run
    """
    with opened(context, as_json, dry_run) as (vault, output):
        report = vault.enrich(page, again=again, limit=limit)
        lines = cut(report.pages, lambda one: "\n".join(_enriched_lines(one)), lambda one: [one.status])
        output.show(report, [*lines, _enriched_total(report, dry_run)])
    raise typer.Exit(0 if report.ok else 1)


def _enriched_lines(one: "PageOutcome") -> Iterator[str]:
    from vaultkit.resolvers.budget import money

    facts = [one.tier, "cascade" * (one.trigger == "cascade"), money(one.cost) if one.cost else ""]
    if one.status == "planned":
        facts.append(f"at most {money(one.at_most)}")
    if one.status == "enriched":
        facts += [f"{one.before:.2f} -> {one.after:.2f}", f"{counted(one.added, 'claim')} added"]
    if one.dropped:
        facts.append(f"{one.dropped} dropped")
    shown = ", ".join(filter(None, facts))
    yield f"{one.path}: {one.status}" + (f" ({shown})" if shown else "")
    if one.status == "planned":
        yield f"  would ask about: {one.question}"
    if one.reason:
        yield f"  {one.reason}"
    yield from (f"  new stub: {stub}" for stub in one.stubs)


def _enriched_total(report: "Enriched", dry_run: bool) -> str:
    from vaultkit.resolvers.budget import money

    if not report.pages:
        return "Nothing is due. Only durable people and organizations with a `description` can be."
    most = sum(one.at_most for one in report.pages)
    total = f"It could cost {money(most)}, cascades included." if dry_run else f"Spent {money(report.cost)}."
    return total + (f" Still due: {counted(report.due, 'page')}." if report.due else "")


def integrity(
    context: typer.Context,
    paths: PathsArgument = None,
    auto: Annotated[bool, typer.Option("--auto", help="Make the sure repairs, and list the rest.")] = False,
    confidence: Annotated[
        float | None,
        typer.Option(
            metavar="0..1", min=0, max=1, help=f"What --auto takes as sure. By default, {CONFIDENCE}."
        ),
    ] = None,
    review: Annotated[bool, typer.Option("--review", help="List every repair, and make none.")] = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Find bare tweet references, dead URLs and unverified ones, and repair them.

    vault integrity atlas --auto --confidence 0.9
    """
    with opened(context, as_json, dry_run) as (vault, output):
        if auto and review:
            raise VaultError("--auto makes repairs and --review makes none; choose one")
        if confidence is not None and not auto:
            raise VaultError("--confidence says what --auto repairs; add --auto")
        if auto:
            least = CONFIDENCE if confidence is None else confidence
            outcome = vault.integrity.repair(paths or (), confidence=least)
        else:
            outcome = (vault.integrity.review if review else vault.integrity.check)(paths or ())
        left = any(one.kind in PROBLEM_KINDS and one.status in ("open", "review") for one in outcome.problems)
        advice = ["`vault integrity --auto` looks for repairs."] * (left and not auto and not review)
        output.show(outcome, [*_problem_lines(outcome), *_integrity_summary(outcome), *advice])
    raise typer.Exit(1 if left else 0)


def _problem(one: "Problem") -> str:
    subject = one.subject if len(one.subject) <= 100 else f"{one.subject[:99]}…"
    return f"{one.path}:{one.line}: {one.kind}: {subject}\n  {one.detail}"


def _problem_lines(outcome: "Inspection") -> Iterator[object]:
    """Yield the open problems. Those on the review page are not repeated."""
    for kind in (*PROBLEM_KINDS, "unchecked-url"):
        found = [one for one in outcome.problems if one.kind == kind and one.status == "open"]
        yield from cut(found, _problem)


def _integrity_summary(outcome: "Inspection") -> Iterator[str]:
    from vaultkit.resolvers.budget import money

    words = {"repaired": "repaired", "review": "for review", "dismissed": "dismissed", "open": "open"}
    for kind, noun in PROBLEM_KINDS.items():
        if tally := Counter[str](one.status for one in outcome.problems if one.kind == kind):
            parts = (f"{tally[status]:,} {word}" for status, word in words.items() if tally[status])
            yield f"{counted(tally.total(), noun)}: {', '.join(parts)}"
    unchecked = {one.key for one in outcome.problems if one.kind == "unchecked-url"}
    yield f"{counted(outcome.urls, 'URL')} in all, {len(unchecked):,} not checked"
    yield from [f"Spent {money(outcome.cost)}"] * bool(outcome.cost)
    yield from (f"Committed {commit[:10]}" for commit in outcome.commits)
    if any(one.status == "review" for one in outcome.problems):
        yield "What is for review waits in the review folder's integrity.md."
    yield from outcome.notes
