"""Removing private pages from the watcher's events, since a service's output goes to the system's log."""

from vaultkit.checks.view import View
from vaultkit.features.intake.choices import Held
from vaultkit.features.intake.triage import Triage
from vaultkit.markdown.paths import holds_links
from vaultkit.privacy.redaction import redact_text
from vaultkit.storage import Storage
from vaultkit.watch.steps import Event

PRIVATE = "(a private page)"


class EventRedactor:
    """A callable that returns an event without the paths and words of private pages."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._view: View | None = None
        self._private: set[str] = set()  # kept, since an event may be about a page that has just gone

    def __call__(self, event: Event) -> Event:
        if (view := self._storage.latest) and view is not self._view:
            self._view = view
            self._private = {path for path in self._private if path not in view.files}
            self._private.update(filter(view.is_private, filter(holds_links, view.files)))
        if isinstance(event, str):
            return self._text(event)
        if isinstance(event, Triage):
            return self._triage(event)
        name, result = event
        findings = tuple(one for one in result.findings if not self._is_private(one.path))
        return name, result._replace(changed=tuple(map(self._path, result.changed)), findings=findings)

    def _triage(self, triage: Triage) -> Triage:
        return triage._replace(
            promoted=[
                one._replace(from_=PRIVATE, to=PRIVATE) if self._is_private(one.from_, one.to) else one
                for one in triage.promoted
            ],
            decided=[
                one._replace(path=PRIVATE, to=one.to and PRIVATE)
                if self._is_private(one.path, one.to or "")
                else one
                for one in triage.decided
            ],
            held=list(map(self._held, triage.held)),
            notes=list(map(self._text, triage.notes)),
        )

    def _held(self, held: Held) -> Held:
        if self._view is None or self._is_private(held.path):
            return Held(PRIVATE, held.gates, "see `vault review`")
        reason = redact_text(self._view, held.path, self._text(held.reason))
        choices = tuple(one for one in held.choices if not self._is_private(one.argument))
        return held._replace(reason=reason, choices=choices, claims=())

    def _is_private(self, *paths: str) -> bool:
        view = self._view
        return any(path in self._private or bool(view and view.is_private(path)) for path in paths)

    def _path(self, path: str) -> str:
        return PRIVATE if self._is_private(path) else path

    def _text(self, text: str) -> str:
        """Redact a private page's path and the text after it, which may quote the page."""
        starts = [at for path in self._private if (at := text.find(path)) >= 0]
        return f"{text[: min(starts)]}{PRIVATE}" if starts else text
