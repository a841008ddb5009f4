"""Writing the review page: held drafts, sync conflicts, new errors and agents' changes."""

import datetime
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence

from vaultkit.config import OWNER
from vaultkit.disk.files import blob_id
from vaultkit.features.intake.advice import Advice
from vaultkit.features.intake.choices import Choice, Held
from vaultkit.features.intake.evidence_gate import QUOTED
from vaultkit.git import Repository, history
from vaultkit.git.messages import AGENT, OPERATION
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.editing.regions import region_text
from vaultkit.markdown.paths import conflict_original
from vaultkit.markdown.secrets import redact
from vaultkit.privacy.redaction import names_private, private_names
from vaultkit.review.ticks import (
    NOTHING_WAITS,
    REFUSED,
    TickTokens,
    box,
    digest,
    regenerate,
    subject_of,
    ticked_in,
)
from vaultkit.wording import shortened
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.linking import link_or_path
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.uncommitted import new_errors
from vaultkit.writer.unlisting import PENDING_REGION, list_item

MAX_LISTED = 30  # of what is there only to be read
MAX_CLAIMS = 5  # of one draft

_CHANGED = "It has changed since you ticked it. Look again, then tick."


def offers(
    changeset: Changeset, tokens: TickTokens, path: str, choices: Iterable[Choice]
) -> dict[str, Choice]:
    """Return a held draft's choices, by the tokens of their boxes."""
    if path not in changeset.view.files or changeset.view.is_private(path):
        return {}
    revision = blob_id(changeset.read(path) or b"")
    return {tokens.issue(path, revision, *choice): choice for choice in choices}


def write_review(
    manager: TransactionManager,
    held: Sequence[Held],
    refused: Mapping[Hashable, str],
    advice: Mapping[str, Advice],
    why: Callable[[str], str],
) -> None:
    """Rewrite the review page. `why` returns the reason that a conflict copy is not merged."""

    def write(changeset: Changeset) -> None:
        page = _ReviewPage(changeset, manager.storage.require_repository())
        sections = {
            "Held in intake": page.held(held, refused, advice),
            "Sync conflicts": page.conflicts(why),
            "New errors": page.errors(manager.busy),
            "Changed by agents this week": page.activity(),
        }
        listed = {title: "\n".join(lines) for title, lines in sections.items()}
        text = "\n\n".join(f"## {title}\n\n{lines}" for title, lines in listed.items() if lines)
        if text or page.exists:
            regenerate(changeset, page.path, PENDING_REGION, text or NOTHING_WAITS, "# Pending review")

    manager.maintain("review", "Update the review page", write, verbatim=True)


class _ReviewPage:
    """Renderer of the review page, with a method for each section. Private pages are only counted."""

    def __init__(self, changeset: Changeset, repo: Repository) -> None:
        self._changeset, self._view, self._repo = changeset, changeset.view, repo
        self.path = changeset.view.settings.folders.review_page
        self._old = changeset.read(self.path) or b""
        self._ticked = ticked_in(changeset, self.path)
        self._tokens = TickTokens(repo)
        self.exists = bool(self._old or self._ticked)

    def _link(self, path: str) -> str:
        return link_or_path(self._view, path, self.path)

    def _about(self, path: str, remark: str) -> str:
        """Make a remark safe to show. One that quotes a broken link may hold a private page's alias."""
        if names_private(self._view, path, remark):
            return "the reason names a private page; see `vault review` or `vault check`"
        return escape_markdown(redact(remark))

    def _listing(self, entries: Iterable[tuple[str, str]], command: str) -> Iterator[str]:
        """Yield a line for each page with its remark, but only a count of the private ones."""
        entries = list(entries)
        shown = [(path, remark) for path, remark in entries if not self._view.is_private(path)][:MAX_LISTED]
        yield from (f"- {self._link(path)}: {self._about(path, remark)}" for path, remark in shown)
        if rest := len(entries) - len(shown):
            yield f"- {rest} not shown here: see `{command}`"

    def held(
        self, held: Sequence[Held], refused: Mapping[Hashable, str], advice: Mapping[str, Advice]
    ) -> Iterator[str]:
        present = [one for one in held if one.path in self._view.files]
        shown = [one for one in present if not self._view.is_private(one.path)]
        unjudged = list(self._unjudged({one.path for one in held}))
        if shown or unjudged:
            yield "Tick one box under a page, or fix the page.\n"
        for one in shown:
            yield f"- {self._link(one.path)}: {self._about(one.path, one.reason)}"
            yield from (f"\t{line}" for line in self._claims(one))
            given = advice.get(one.path)
            if given and given.revision == blob_id(self._changeset.read(one.path) or b""):
                yield f"\t- A model suggests **{self._label(given.choice)}**: {escape_markdown(given.reason)}"
            yield from (f"\t{line}" for line in self._boxes(one, refused.get(one.path)))
        yield from unjudged
        if hidden := len(present) - len(shown):
            yield f"- Private or unreadable pages that wait: {hidden}. See `vault review`."

    def _claims(self, held: Held) -> Iterator[str]:
        """Yield each failing claim, with its source's words below it."""
        for claim in held.claims[:MAX_CLAIMS]:
            text = self._about(held.path, shortened(claim.text, QUOTED))
            yield f"- **{claim.verdict.capitalize()}:** “{text}”"
            if not all(path in self._view.files and self._view.is_shared(path) for path in claim.sources):
                continue  # it has gone or turned private since
            if claim.source:  # by this link the item is taken out when the source turns private
                quotes = self._about(claim.source, shortened(" … ".join(claim.quotes), 2 * QUOTED))
                yield f"\t- {self._link(claim.source)}" + (f": “{quotes}”" if quotes else " is silent.")
            if claim.reason:
                yield f"\t- Why: {self._about(held.path, claim.reason)}"
        if rest := len(held.claims[MAX_CLAIMS:]):
            yield f"- {rest} not shown here: see `vault evidence`"

    def _unjudged(self, judged: set[str]) -> Iterator[str]:
        """Yield the old entries of drafts that are being edited, so that their ticks are kept."""
        drafts = [path for path in self._view.pages("intake") if path not in judged]
        text = region_text(self._old, PENDING_REGION) if drafts and self._view.is_editable(self.path) else ""
        for path in drafts:
            entry = list_item(self._link(path)).search(text)
            if entry and "<!-- tick" in entry[0] and not self._view.is_private(path):
                yield entry[0].rstrip("\n")

    def _boxes(self, held: Held, refusal: str | None) -> Iterator[str]:
        offered = offers(self._changeset, self._tokens, held.path, held.choices)
        mine = {token for token in self._ticked if subject_of(token) == digest(held.path)}
        outdated = [token for token in mine - offered.keys() if not self._tokens.is_spent(token)]
        notice = f"- **{_CHANGED}** <!-- {digest(*offered)} -->"  # stays until the page changes again
        if refusal:
            yield f"- {REFUSED} {self._about(held.path, refusal)}. Fix that first."
        elif not mine & offered.keys() and (outdated or notice.encode() in self._old):
            yield notice
        for token, choice in offered.items():
            yield box(self._label(choice), token, ticked=token in mine)

    def _label(self, choice: Choice) -> str:
        if choice.verb == "merge":
            return f"Merge into {self._link(choice.argument)}"
        if choice.verb == "promote":
            return f"Promote as {escape_markdown(choice.argument)}"
        return choice.verb.capitalize()

    def conflicts(self, why: Callable[[str], str]) -> Iterator[str]:
        view = self._view
        waiting = sorted(filter(view.original_of, view.files))
        waiting = [path for path in waiting if view.settings.tier(path) != "review"]
        strays = list(filter(self._is_harmless_stray, waiting))[:MAX_LISTED]
        yield from (f"- {escape_markdown(redact(path))}: {self._about(path, why(path))}" for path in strays)
        shown = list(filter(view.is_shared, waiting))[:MAX_LISTED]
        entries = ((path, why(path) if path in shown else "") for path in waiting if path not in strays)
        yield from self._listing(entries, "vault sync status")
        if waiting:
            yield "\nTo settle one by hand, take over what the copy adds, then delete it."

    def _is_harmless_stray(self, copy: str) -> bool:
        """Whether a copy is private only because its page is gone, and no private page had that name."""
        view, page = self._view, conflict_original(copy)
        if not page or page in view.files or view.is_shared(copy):
            return False
        return not (view.is_private(page) or private_names(view, "", page))

    def errors(self, busy: Iterable[str]) -> Iterator[str]:
        found = new_errors(self._view, self._repo, set(busy))
        return self._listing(((one.path, f"line {one.line}: {one.message}") for one in found), "vault check")

    def activity(self) -> Iterator[str]:
        week = datetime.datetime.now().astimezone() - datetime.timedelta(days=7)
        latest: dict[str, str] = {}
        for commit in history.log(self._repo, since=week, containing=AGENT):
            if (agent := commit.trailers.get(AGENT, OWNER)) != OWNER:
                remark = f"{commit.trailers.get(OPERATION)} by {agent}, {commit.time:%Y-%m-%d}"
                latest |= {path: remark for path in commit.paths if path not in latest}
        tier = self._view.settings.tier
        pages = (
            entry for entry in latest.items() if entry[0] in self._view.files and tier(entry[0]) != "review"
        )
        return self._listing(pages, "vault log --since 7d")
