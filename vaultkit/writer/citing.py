"""The citation that a draft's `source` gives the text of a page."""

from collections.abc import Mapping

from vaultkit.checks.view import View
from vaultkit.markdown.editing.sources import draft_citation
from vaultkit.markdown.model import Link, Value
from vaultkit.privacy.redaction import private_names


def source_citation(
    view: View, path: str, properties: Mapping[str, Value], *, verified: bool | None = None
) -> str | None:
    """The citation for a page, from a draft's properties. It names no private page in a shared one."""

    def is_hidden(link: Link) -> bool:
        return view.is_shared(path) and bool(private_names(view, path, link.target))

    def leads_on(link: Link) -> bool:
        target = view.resolver.resolve(link.target, path)
        return target not in (None, path) and view.anchor_ok(link, target)

    return draft_citation(properties, is_hidden=is_hidden, leads_on=leads_on, verified=verified)
