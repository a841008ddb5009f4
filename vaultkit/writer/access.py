"""Access control: which files an agent may read and write."""

import json
import re
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from typing import NamedTuple

from vaultkit.checks.backlinks import HUB_REGION
from vaultkit.checks.lookup import require_page
from vaultkit.checks.view import View, is_plain
from vaultkit.config import OWNER, Settings, Tier, inside
from vaultkit.disk.machine import WHOLE_VAULT, Grant
from vaultkit.errors import Finding, RefusedError, VaultError
from vaultkit.markdown import fields
from vaultkit.markdown.editing.redacting import redact_hidden_links
from vaultkit.markdown.model import Link
from vaultkit.markdown.names import title_name
from vaultkit.markdown.paths import (
    conflict_original,
    fold,
    is_hidden,
    is_index,
    is_markdown,
    is_structure,
    name_of,
    numbered_original,
    without_md,
)
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.privacy.redaction import Read, private_names, redact_links
from vaultkit.privacy.views import FilteredView

_AGENT_NAME = lazy_pattern(r"\w[\w .@-]{0,63}")
_INSTRUCTIONS = lazy_pattern(r"(?:AGENTS|CLAUDE|GEMINI|SKILL)(?:\.local|\.override)?\.md", re.IGNORECASE)
_RESERVED_TIERS: tuple[Tier, ...] = ("template", "review", "agent")
_URL = lazy_pattern(r"\w://|\]\(\s*<?//|\bwww\.\w", re.IGNORECASE)


class BoundsError(RefusedError):
    """An agent tried to write a path that it has no permission for."""

    code = "out-of-bounds"

    def __init__(self, message: str, path: str) -> None:
        super().__init__(message)
        self.path = path


def may_propose(grant: Grant, settings: Settings, path: str) -> bool:
    """Whether the owner may approve an agent's change to a file."""
    return _is_granted(settings, path, (WHOLE_VAULT,) if grant.propose is None else grant.propose)


def is_instructions(path: str) -> bool:
    """Whether agents' programs load a page of this name as their instructions."""
    return bool(_INSTRUCTIONS.fullmatch(name_of(path)))


def _is_granted(settings: Settings, path: str, places: Iterable[str]) -> bool:
    """Whether one of a grant's folders holds a file, or the grant names that very page."""
    return not is_hidden(path) and any(
        _is_ordinary(settings, path)
        if place == WHOLE_VAULT
        else inside(path, place) or (path == place and is_markdown(path))
        for place in places
    )


def _is_ordinary(settings: Settings, path: str) -> bool:
    """Whether a file is a page or a durable attachment, and steers neither agents nor vaultkit."""
    page = fold(conflict_original(path) or numbered_original(path) or path)  # a copy is merged into its page
    reserved = tuple(fold(folder) for tier in _RESERVED_TIERS for folder in settings.folders_of(tier))
    daily_template = fold(without_md(settings.obsidian.daily_template))  # which may be a bare name
    is_template = f"/{without_md(page)}".endswith(f"/{daily_template}")
    if is_template or page.startswith(reserved) or is_instructions(page) or is_structure(page):
        return False
    return is_markdown(path) or settings.tier(path) == "durable"


def agent_name(given: str) -> str:
    if not _AGENT_NAME.fullmatch(given):
        raise VaultError(
            f"{given[:80]!r} cannot be an agent's name; use up to 64 letters, digits and hyphens"
        )
    if fold(given.strip()) == OWNER:
        raise VaultError(f"{OWNER} is what the owner is called; give the agent another name")
    return given.strip()


class Actor(NamedTuple):
    """The caller: the owner (no name), or an agent with the permissions in this machine's config."""

    name: str | None = None
    grant: Grant = Grant()
    # When it asked for a change that the owner approves. That may go wherever the agent may propose.
    proposed_at: datetime | None = None

    @property
    def is_owner(self) -> bool:
        return self.name is None

    @property
    def label(self) -> str:
        return self.name or OWNER

    @property
    def sees_private(self) -> bool:
        return self.is_owner or self.grant.private

    def state_page(self, settings: Settings) -> str:
        return f"{settings.folders.agents}/{title_name(fold(self.label))}.md"

    def owns(self, view: View, path: str) -> bool:
        """Whether the path is, or would be, this agent's own draft, observation or state page."""
        if not is_markdown(path) or view.settings.tier(path) not in ("intake", "observation"):
            return path == self.state_page(view.settings)
        return path not in view.files or fold(fields.text(view.page(path), "agent")) == fold(self.label)

    def sees(self, view: View, path: str) -> bool:
        """Whether the caller may read a file.

        Besides private files, the review folder and other agents' states are hidden: they may quote anything.
        """
        if self.sees_private:
            return True
        if view.is_private(path):
            return False
        if is_plain(view.settings, path):  # so that `View.maybe_hidden` agrees with every rule below
            return True
        if view.settings.tier(path) in ("review", "agent"):
            return self.owns(view, path)
        hub = conflict_original(path) or path
        return not is_index(hub) or self._sees_into(view, path)

    def _sees_into(self, view: View, hub: str) -> bool:
        """Whether a hub lists any readable page. If not, its path alone would reveal hidden pages."""
        hubs = [hub]
        for one in hubs:
            listed = [target for link, target in view.links(one) if link.region == HUB_REGION]
            if not listed or any(path and not is_index(path) and self.sees(view, path) for path in listed):
                return True
            hubs += (path for path in listed if path and is_index(path) and path not in hubs)
        return False

    def visible(self, view: View) -> View:
        """Return a view without the files that the caller may not read."""
        return view if self.sees_private else FilteredView(view, partial(self.sees, view))

    def shown(self, view: View, path: str, data: bytes, read: Read | None = None) -> bytes:
        """Return a page's text with its links to hidden files redacted."""
        return data if self.sees_private else redact_links(view, path, data, partial(self.sees, view), read)

    def sees_all_of(self, view: View, path: str, data: bytes, read: Read | None = None) -> bool:
        """Whether the caller may read the file, and every file that `data`, its text, links to."""
        return self.sees(view, path) and self.shown(view, path, data, read) == data

    def require_no_url(self, view: View, path: str, given: object) -> None:
        if not self.is_owner and view.tier(path) == "durable" and _URL.search(str(given)):
            raise RefusedError(f"{path}: an agent's URLs enter a durable page only as `sources` of its text")

    def may_write(self, view: View, path: str) -> bool:
        granted = _is_granted(view.settings, path, self.grant.write) or (
            self.proposed_at is not None and may_propose(self.grant, view.settings, path)
        )
        return self.is_owner or ((granted or self.owns(view, path)) and self.sees(view, path))

    def must_leave(self, view: View, path: str) -> bool:
        """Whether a change to many pages passes over a file, such as a template, for want of a grant."""
        settings = view.settings
        return not (
            _is_ordinary(settings, path)
            or self.may_write(view, path)
            or may_propose(self.grant, settings, path)
        )

    def require_write(self, view: View, path: str) -> None:
        if not self.may_write(view, path):
            where = path if self.sees(view, path) else "there"
            raise BoundsError(
                f"{self.label} may not write {where}: an agent writes its own drafts, observations and "
                f"state. {self._next_step(view, path)}",
                path,
            )

    def _next_step(self, view: View, path: str) -> str:
        grant = "have the owner run `vault grant` for the folder"
        if self.sees(view, path) and may_propose(self.grant, view.settings, path):
            return f"Propose the change with `vault apply --propose`, or {grant}"
        return f"Add a draft instead, or {grant}"

    def find(self, view: View, name: str) -> str:
        """Return the path that a page name refers to, or raise. A hidden file is reported as missing."""
        return require_page(self.visible(view), name)

    def redact_finding(self, view: View, finding: Finding, old_links: Iterable[Link]) -> Finding:
        """Return the finding with anything about hidden pages redacted.

        `old_links` are the links that its page had before the transaction.
        """
        if self.sees_private:
            return finding
        if not self.sees(view, finding.path):
            return finding._replace(
                path="(private)", line=1, message="in a private page", hint="ask the owner"
            )
        hides = partial(private_names, view, finding.path, sees=partial(self.sees, view))
        page, old = view.page(finding.path), {link.target for link in old_links}
        values = {
            key: page.properties[key] for key, line in page.property_lines.items() if line == finding.line
        }
        quotable = f"---\n{json.dumps(values)}\n---\n{finding.message}".encode(errors="replace")
        namesakes = view.resolver.namesakes(finding.path) if finding.rule == "file-name" else ()
        on_line = (link.target for link in page.links if link.line == finding.line)
        if (
            any(target in old and hides(target) for target in on_line)
            or redact_hidden_links(quotable, hides) != quotable
            or not all(self.sees(view, other) for other in namesakes)
        ):
            return finding._replace(message="it concerns a private page", hint="ask the owner")
        if redact_hidden_links(hint := finding.hint.encode(errors="replace"), hides) != hint:
            return finding._replace(hint="create it or correct the link")
        return finding
