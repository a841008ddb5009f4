"""Which page has taken the place of which."""

from vaultkit.checks.view import View
from vaultkit.markdown import fields


def named_in(view: View, path: str, key: str) -> list[str]:
    """The pages in a property, as links or as bare names."""
    found: list[str | None] = []
    for item in fields.texts(view.page(path), key):
        bare = item.strip("[]'\"")  # YAML reads an unquoted link as a list
        name = bare.partition("|")[0].partition("#")[0]
        whole = view.resolver.resolve(name, path) if name else None
        found += [whole] if whole else [view.find(part.strip()) for part in name.split(",")]
    return [page for page in dict.fromkeys(found) if page]


def line_of_successors(view: View, path: str) -> list[str]:
    """The page's successor, that one's, and so on, up to where they would go round."""
    line = [path]
    while (named := named_in(view, line[-1], "superseded_by")) and named[0] not in line:
        line.append(named[0])
    return line[1:]
