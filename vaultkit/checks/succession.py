"""Following `superseded_by` from a page to those that replaced it."""

from vaultkit.checks.view import View
from vaultkit.markdown import fields


def named_in(view: View, path: str, key: str) -> list[str]:
    """Return the pages that a property names, as links or as bare names."""
    found: list[str | None] = []
    for item in fields.texts(view.page(path), key):
        bare = item.strip("[]'\"")  # YAML reads an unquoted link as a list
        name = bare.partition("|")[0].partition("#")[0]
        whole = view.resolver.resolve(name, path) if name else None
        found += [whole] if whole else [view.find(part.strip()) for part in name.split(",")]
    return [page for page in dict.fromkeys(found) if page]


def successor_chain(view: View, path: str) -> list[str]:
    """Return the chain of pages that superseded this one, stopping before a cycle."""
    line = [path]
    while (named := named_in(view, line[-1], "superseded_by")) and named[0] not in line:
        line.append(named[0])
    return line[1:]
