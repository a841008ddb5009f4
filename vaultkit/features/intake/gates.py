"""The gates: checks that a draft must pass to be promoted without review. Each failure says why."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

from vaultkit.checks.adoption import draft_type
from vaultkit.checks.intake import is_trusted, thinness
from vaultkit.checks.lookup import NameIndex, pages_resembling
from vaultkit.checks.view import View
from vaultkit.disk.files import read_page
from vaultkit.markdown import fields
from vaultkit.markdown.model import Page
from vaultkit.markdown.names import name_key
from vaultkit.markdown.namesakes import are_different_entities
from vaultkit.markdown.paths import stem_of
from vaultkit.markdown.reading.templates import is_placeholder, is_unfilled, template_lines
from vaultkit.markdown.titles import is_section_name, is_untitled, names_otherwise
from vaultkit.privacy.redaction import Sees
from vaultkit.writer.names import pages_named
from vaultkit.writer.promotion import promoted_stem


class Gates:
    """The checks of a draft's quality. The last gate, `checks`, is the promotion's own validation."""

    def __init__(self, root: Path, view: View, sees: Sees = lambda path: True) -> None:
        self._root, self._view, self._sees = root, view, sees

    @cached_property
    def _prompts(self) -> set[str]:
        templates = []
        for path in filter(self._sees, self._view.paths("template")):
            with suppress(OSError):  # one that has gone holds no draft back
                templates.append(read_page(self._root, path))
        return template_lines(templates)

    def failed(
        self, view: View, path: str, data: bytes, *, check_duplicates: bool = True
    ) -> Iterator[tuple[str, str]]:
        """Yield each gate that a draft fails, and why. The reason is "" if `required-fields` gives it."""
        page, settings = view.page(path), view.settings
        missing = [key for key in settings.schemas["intake"].required if not fields.has(page, key)]
        if (kind := draft_type(settings, path, page)) in settings.types:
            missing = [key for key in missing if key != "type"]
        else:
            what = f"its type is {kind[:40]}" if kind else "it has no type"
            reason = f"{what}, and the atlas takes {', '.join(settings.types)}"
            yield "promotable-type", "" if "type" in missing else reason
        if temporal := fields.temporal_kind(path, page):
            yield "not-temporal", f"it is temporal ({temporal})"
        if missing:
            yield "required-fields", f"it lacks {', '.join(missing)}"
        if thin := thinness(path, page):
            yield "substantive", "" if "description" in missing else thin
        if blank := self._blank(path, page, data):
            yield "filled-in", blank
        if view.is_returned_private_draft(path):
            yield "no-duplicate", "it was promoted before, and its page is private"
        elif check_duplicates and (twin := self.duplicate_of(view, path)):
            name = twin if view.may_name(twin, path) else "a private page"
            yield "no-duplicate", f"{name} has this name, or nearly"
        if not (agent := fields.text(page, "agent")):
            yield "trusted-agent", "it names no agent (if it is yours, set agent to manual)"
        elif not is_trusted(settings, agent):
            yield "trusted-agent", f"its agent {agent[:64]} is not trusted"

    def _blank(self, path: str, page: Page, data: bytes) -> str | None:
        title = fields.stated_title(path, page)
        if is_placeholder(title) or is_placeholder(fields.text(page, "description")):
            return "its title or description is still a template's placeholder"
        is_titled = fields.has(page, "title") or (page.opening_heading and not is_section_name(title))
        if is_untitled(stem_of(path)) and not is_titled:
            return "it has no title: rename it, or give it a heading that names it"
        if is_unfilled(data, title, self._prompts):
            return "it holds only headings, prompts or placeholders: write its text"
        return None

    def duplicate_of(self, view: View, path: str) -> str | None:
        """Return a durable page with (nearly) the draft's name, or a note whose links it would take."""
        page = view.page(path)
        stem, title = promoted_stem(view, path), fields.stated_title(path, page)
        others = [stem, *fields.aliases(page)]
        durable = NameIndex(view, pages_resembling(view, [title, *others], "durable"), self._sees)
        titled_alike = (one for one in durable.duplicates([title]) if not _share_a_section(view, path, one))
        for twin in chain(titled_alike, durable.duplicates(others)):
            if not are_different_entities(path, page, twin, view.page(twin)):
                return twin
        notes = (one for one in pages_named(view, stem) if view.is_shared(one))
        return next((one for one in notes if view.settings.tier(one) in ("durable", "other")), None)


def _share_a_section(view: View, *paths: str) -> bool:
    """Whether the pages' common opening heading is a section's, as their file names differ from it."""
    pages = {stem_of(path): view.page(path) for path in paths}
    return len(set(map(name_key, pages))) > 1 and all(
        page.opening_heading and not fields.has(page, "title") and names_otherwise(stem, page.opening_heading)
        for stem, page in pages.items()
    )
