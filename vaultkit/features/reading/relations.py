"""The relations that `vault links` shows: of a page, a folder or the vault, today or on a past day."""

from datetime import date

from vaultkit.checks.lookup import select_files
from vaultkit.markdown.periods import Period, read_as_of
from vaultkit.relations.graph import open_graph
from vaultkit.relations.history import Relation
from vaultkit.writer.manager import TransactionManager


def list_relations(
    manager: TransactionManager, name: str | None, as_of: str | date | None, agent: str | None
) -> list[Relation]:
    """Return the relations that some pages have or tell of. With `as_of`, those that held on that day."""
    day = read_as_of(as_of)
    with open_graph(manager, agent) as graph:
        paths = set(select_files(graph.view, [] if name is None else [name]))
        found = graph.around(*paths) if len(paths) == 1 else graph.everything()
    return [
        one
        for one in found
        if not paths.isdisjoint([one.subject, one.object, *(fact.path for fact in one.facts)])
        and (day is None or one.holds_in(Period(day, day)))
    ]
