"""Excerpts of web pages, as a search service quoted them. They are kept beside the page that cites them."""

from vaultkit.markdown.origins import url_key
from vaultkit.markdown.paths import sidecar_folder
from vaultkit.markdown.secrets import redact
from vaultkit.writer.changeset import Changeset


def excerpt_path(page: str, url: str, *, private: bool) -> str:
    """Return the sidecar with a URL's excerpts. `put_raw_data` writes only JSON, so agents can't forge it."""
    return f"{sidecar_folder(page, private=private)}/excerpt-{url_key(url)}.txt"


def keep_excerpt(changeset: Changeset, page: str, url: str, text: str) -> None:
    """Add to what is kept of a URL, unless that has the text."""
    path = excerpt_path(page, url, private=changeset.view.is_private(page))
    kept, new = changeset.read(path) or b"", redact(text.replace("\0", " ").strip()).encode(errors="replace")
    if new not in kept:
        changeset.write(path, kept + b"\n" * bool(kept) + new + b"\n")
