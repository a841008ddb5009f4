"""Files that ship with vaultkit: inside the package in a wheel, and beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def bundled(path: str) -> Path:
    return (_PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent) / path


def bundled_text(path: str) -> str:
    """Return a bundled file's text with LF line endings, whatever the checkout made of them."""
    return bundled(path).read_text(encoding="utf-8")
