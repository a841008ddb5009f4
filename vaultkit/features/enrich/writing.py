"""Write claims as timeline entries, properties, links and stubs. No existing content is replaced."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial

from vaultkit.checks.lookup import NameIndex
from vaultkit.checks.runner import blocking_findings
from vaultkit.checks.scores import PROPERTIES, RUBRICS, type_of
from vaultkit.errors import RefusedError
from vaultkit.evidence.excerpts import keep_excerpt
from vaultkit.evidence.judging import judge
from vaultkit.evidence.source import Source
from vaultkit.features.enrich.claims import Claim, KnownEntries
from vaultkit.features.enrich.question import PrivateNames, Subject
from vaultkit.features.enrich.tiers import ENRICHER
from vaultkit.markdown import fields
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.editing.layout import append_entry, layout
from vaultkit.markdown.editing.sources import citation
from vaultkit.markdown.secrets import redact
from vaultkit.resolvers.contract import Resolution
from vaultkit.writer.access import Actor
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.names import visible_names
from vaultkit.writer.transaction import Transaction
from vaultkit.writer.validation import refuse

MAX_STUBS = 5


def add_claims(
    changeset: Changeset, path: str, subject: Subject, claims: Sequence[Claim], *, stubs: bool
) -> "ClaimWriter":
    """Add all the claims and validate once. Only if that fails is each change validated separately."""
    start = partial(ClaimWriter, changeset, path, subject, stubs=stubs)
    with suppress(RefusedError), changeset.step():
        new = start(careful=False).take(claims)
        _require_clean(changeset)
        return new
    return start(careful=True).take(claims)


def _require_clean(changeset: Changeset) -> None:
    refuse(blocking_findings(Transaction(changeset).validate(), strict=True))


class ClaimWriter:
    """Writes one answer's claims to one page, and counts what was added and dropped."""

    def __init__(
        self, changeset: Changeset, path: str, subject: Subject, *, stubs: bool, careful: bool
    ) -> None:
        self.added = self.dropped = 0
        self.stubs: list[str] = []
        self.named: list[str] = []  # the pages that the new claims name, stubs included
        self._changeset, self._path, self._subject = changeset, path, subject
        self._privacy = PrivateNames(changeset.base)
        self._transaction, self._careful = Transaction(changeset), careful
        self._most_stubs = MAX_STUBS if stubs else 0
        data = changeset.content(path)
        entries = (data[start:end].decode() for _, start, end in layout(data).entries)
        self._timeline = KnownEntries(entries, subject.name)

    def take(self, claims: Sequence[Claim]) -> "ClaimWriter":
        """Write the claims that are new and not private."""
        for claim in claims:
            self._take(claim)
        return self

    def _take(self, claim: Claim) -> None:
        if self._is_private(claim) or not self._applies(claim) or self._is_contradicted(claim):
            self.dropped += 1
        elif not self._is_known(claim):
            self._append(self._path, claim.sentence, claim)
            self._timeline.add(claim)
            self.added += 1
            if claim.kind != "event":
                with self._if_allowed():
                    value = claim.source.url if claim.kind == "website" else claim.text
                    self._transaction.set_frontmatter_field(self._path, claim.kind, value)
            for name, kind in claim.names.items():
                self._relate(name, kind, claim)

    def keep_evidence(self, found: Resolution) -> None:
        """Save the reply as a sidecar, without any secret that a snippet from the web may hold."""
        evidence = {"question": self._subject.question, "time": found.time.isoformat(), "reply": found.raw}
        dumped = json.dumps(evidence, ensure_ascii=False, indent=2).encode(errors="replace").decode()
        data = redact(dumped)
        with suppress(ValueError):  # a redaction may take a quote with it, and then the text is kept
            data = json.loads(data)
        self._transaction.put_raw_data(self._path, found.resolver, data)

    def _is_private(self, claim: Claim) -> bool:
        others = (name for name in claim.names if name != self._subject.name)
        return self._privacy.is_named_in(claim.text, [self._subject.name]) or any(
            map(self._privacy.has_page_like, others)
        )

    def _applies(self, claim: Claim) -> bool:
        return claim.kind == "event" or claim.kind in RUBRICS.get(self._subject.type, ())

    def _is_contradicted(self, claim: Claim) -> bool:
        """Whether code alone finds that the source's excerpt says otherwise."""
        return judge(claim.text, Source(claim.excerpt), subject=self._subject.name).verdict == "contradicted"

    def _is_known(self, claim: Claim) -> bool:
        page = self._changeset.view.page(self._path)
        return any(fields.has(page, key) for key in PROPERTIES.get(claim.kind, ())) or self._timeline.holds(
            claim
        )

    def _append(self, path: str, sentence: str, claim: Claim) -> None:
        """Add a timeline entry. `append_timeline` won't do, since it takes only a whole day."""
        entry = f"- **{claim.date}** | {escape_markdown(sentence)} {citation(claim.source)}"
        self._changeset.edit(path, partial(append_entry, entry=entry))
        self._changeset.enriched.add(path)
        keep_excerpt(self._changeset, path, claim.source.url or "", claim.excerpt)

    @cached_property
    def _known(self) -> NameIndex:
        return visible_names(Actor(), self._changeset.view)

    def _relate(self, name: str, kind: str, claim: Claim) -> None:
        """Link to the named page, or create a stub. A near or ambiguous name gets neither."""
        if not self._known.duplicate([name]) and len(self.stubs) < self._most_stubs:
            self._stub(name, kind, claim)
        view = self._changeset.view
        match self._known.named(name):
            case [other] if other != self._path and view.is_knowledge(other) and not view.is_private(other):
                if type_of(view.settings, other, view.page(other)) == kind:
                    self.named.append(other)
                    if other not in view.cited(self._path):
                        with self._if_allowed():
                            self._transaction.add_link(self._path, other)

    def _stub(self, name: str, kind: str, claim: Claim) -> None:
        text = claim.text if claim.kind == "event" else f"{self._subject.name} belongs to {name}."
        path = ""
        with self._if_allowed():
            path = self._transaction.create_entity(type=kind, title=name, description=text)
            self._append(path, text, claim)
            self._transaction.set_frontmatter_field(path, "agent", ENRICHER)
        if path in self._changeset.view.files:
            self.stubs.append(path)
            self._known.add(self._changeset.view, path)

    @contextmanager
    def _if_allowed(self) -> Iterator[None]:
        """Roll back a change that the vault's rules refuse, as a stricter schema may."""
        with suppress(RefusedError), self._changeset.step():
            yield
            if self._careful:
                _require_clean(self._changeset)
