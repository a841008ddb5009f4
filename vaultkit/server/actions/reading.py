"""The actions that only read."""

from typing import Any

from vaultkit.agents.state import AgentState
from vaultkit.features.health.status import Status
from vaultkit.features.history.changes import Changes
from vaultkit.features.reading.links import ResolvedLink
from vaultkit.features.reading.listing import ListedPage
from vaultkit.features.reading.text import PageText
from vaultkit.schema import FLAG, INTEGER, TEXT, TEXTS, Json, described
from vaultkit.search import MODES
from vaultkit.search.context import Context
from vaultkit.search.results import Hit
from vaultkit.serialize import as_json
from vaultkit.server.actions.declaration import MAX_TITLE, OFFSET, PAGE, Action, Caller, count, takes
from vaultkit.server.replies import NEXT, fitting, list_of, part_of_list, part_of_text, reply_of, shape_of


def _search(caller: Caller, query: str, **options: Any) -> Json:
    found = caller.vault.search(query, agent=caller.agent, **options)
    return {"results": fitting(found), "notes": found.notes}


def _list(caller: Caller, sort: str, offset: int, limit: int, folder: str = "", where: str = "") -> Json:
    found = caller.vault.pages(folder or (), where=where or (), sort=sort, agent=caller.agent)
    return part_of_list("pages", found, offset, limit) | {"notes": found.notes}


def _links(caller: Caller, page: str, direction: str, offset: int, limit: int) -> Json:
    if direction == "in":
        return part_of_list("links", caller.vault.backlinks(page, agent=caller.agent), offset, limit)
    found = caller.vault.links(page, agent=caller.agent)
    return part_of_list("links", found, offset, limit) | {"notes": found.notes}


def _changes(caller: Caller, limit: int, page: str | None = None, since: str | None = None) -> Json:
    found = caller.vault.changes(page, since=since, limit=limit, agent=caller.agent)
    room = len(fitting(found.changes))
    # The cursor must resume just where the reply ends, so a list that is too long is asked for again.
    return as_json(found) if room == len(found.changes) else _changes(caller, room, page, since)


_QUESTION = {
    "query": described(
        TEXT, 'Words or a sentence, "a phrase", -excluded; tag:, path: and file: filter.', maxLength=2000
    ),
    "mode": described(
        TEXT, "vector and deep also match by meaning, but are slower.", enum=[*MODES], default="keyword"
    ),
    "collection": described(TEXT, "Only atlas, domains, intake, journal, or one domain by its name."),
    "folder": described(TEXT, "Only pages below this folder."),
    "type": described(TEXT, "Only pages of this type, such as person."),
    "tags": described(TEXTS, "Only pages with these tags."),
}

READS = {
    "search": Action(
        "Find pages, best first, each with its path, description and a snippet. Search before you write, "
        "to learn whether a page exists and what it is called.",
        takes("query", **_QUESTION, limit=count("How many pages.", 10, 50)),
        command="`vault search`",
        bounds="50 pages",
        returns=reply_of(results=list_of(Hit), notes=TEXTS),
        answer=_search,
    ),
    "context": Action(
        "Get the best sections on a subject, with their sources, inside a budget of tokens. "
        "Use it to answer a question in one call.",
        takes(
            "query",
            **_QUESTION,
            tokens=count("The budget.", 2000, 8000),
            light=described(FLAG, "Give only descriptions of pages."),
        ),
        command="`vault context`",
        bounds="8,000 tokens",
        returns=shape_of(Context),
        answer=lambda caller, **arguments: as_json(caller.vault.context(**arguments, agent=caller.agent)),
    ),
    "read": Action(
        "Read a page's markdown, and the revision that `apply` needs to replace or delete text. "
        "A long page comes in parts: the last part's revision is that of the whole page.",
        takes("page", page=described(TEXT, f"{PAGE} Page#Heading gives one section."), offset=OFFSET),
        command="`vault show`",
        bounds="in parts",
        returns=shape_of(PageText, next_offset=NEXT),
        answer=lambda caller, page, offset: part_of_text(caller.vault.read(page, agent=caller.agent), offset),
    ),
    "list": Action(
        "List pages with their properties, by folder or by a condition. To find pages by their text, search.",
        takes(
            folder=described(TEXT, "By default, the whole vault."),
            where=described(
                TEXT,
                "A condition on properties, such as: type = person and completeness < 0.5. It takes and, "
                "or, not and parentheses, and dates as 2026-06-01, 2026-06 or today.",
            ),
            sort=described(TEXT, "A property; -KEY is descending.", default="path"),
            limit=count("How many pages.", 50, 200),
            offset=OFFSET,
        ),
        command="`vault list`",
        bounds="in parts, 200 pages",
        returns=reply_of(pages=list_of(ListedPage), total=INTEGER, next_offset=NEXT, notes=TEXTS),
        answer=_list,
    ),
    "links": Action(
        "List the links in a page, or those that lead to it. `resolved` is null where a link is broken.",
        takes(
            "page",
            page=described(TEXT, PAGE),
            direction=described(
                TEXT, "out for the page's links, in for back-links.", enum=["out", "in"], default="out"
            ),
            limit=count("How many links.", 100, 200),
            offset=OFFSET,
        ),
        command="`vault links`, `vault backlinks`",
        bounds="in parts, 200 links",
        returns=reply_of(links=list_of(ResolvedLink), total=INTEGER, next_offset=NEXT),
        answer=_links,
    ),
    "status": Action(
        "See the vault at a glance: what waits (your requests too), durable pages, and open tasks.",
        takes(),
        command="`vault status`",
        returns=shape_of(Status),
        answer=lambda caller: as_json(caller.vault.overview.status(agent=caller.agent)),
    ),
    "changes": Action(
        "Learn which files were added, changed, moved or removed, when and by whom, oldest first, or a "
        "page's history. Pass `cursor` back as `since` for what came next: at once if `more`, or on your "
        "next run.",
        takes(
            page=described(TEXT, "Only this page, through its renames."),
            since=described(
                TEXT, "A cursor, or a time such as 2026-03-01 or 2h. By default 7 days, or all of a page."
            ),
            limit=count("How many changes.", 50, 200),
        ),
        command="`vault changes`",
        bounds="in parts, 200 changes",
        returns=shape_of(Changes),
        answer=_changes,
    ),
    "state": Action(
        "Read the note that you left with `save_state`, and your requests that still wait, each with any "
        "`problem` that keeps it from being committed. Call it when you start work.",
        takes(offset=OFFSET),
        command="`vault agent NAME`",
        bounds="in parts",
        returns=shape_of(AgentState, next_offset=NEXT),
        answer=lambda caller, offset: part_of_text(caller.vault.agents.state(caller.agent), offset),
    ),
    "duplicates": Action(
        "Find the pages that already cover a title.",
        takes("title", title=described(TEXT, "The title that a new page would have.", maxLength=MAX_TITLE)),
        tool=False,
        returns=reply_of(duplicates=TEXTS),
        answer=lambda caller, title: {
            "duplicates": fitting(caller.vault.intake.duplicates(title, agent=caller.agent))
        },
    ),
}
