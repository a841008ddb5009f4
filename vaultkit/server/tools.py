"""What can be called, as a model or a programmer is told of it. MCP and OpenAPI are both made from this."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from vaultkit.features.search.searching import MODES
from vaultkit.server.bounds import Json
from vaultkit.server.calls import Calls
from vaultkit.writer import requests

MAX_TITLE = 500  # characters


class Tool(NamedTuple):
    run: Callable[..., Json]
    kind: Literal["read", "write", "fetch"]
    description: str
    schema: Json
    replaces: bool = False  # whether it can take text away

    def arguments(self, given: Mapping[str, Any]) -> Json:
        """Checked, and with their defaults. Models send null for what they mean to leave out."""
        found = {key: value for key, value in given.items() if value is not None}
        if self.schema is requests.schema():
            return requests.checked_request(found)  # names the operation that is wrong
        fields = self.schema["properties"]
        requests.validate(
            found, self.schema, "request", f"correct it (fields: {', '.join(fields) or 'none'})"
        )
        whole = {key: int(value) for key, value in found.items() if isinstance(value, float)}  # 5.0 is valid
        found = {key: field["default"] for key, field in fields.items() if "default" in field} | found | whole
        return {key: found[key] for key in fields if key in found}  # a draft's properties keep this order


def _takes(*required: str, **fields: Json) -> Json:
    return {"type": "object", "properties": fields, "required": [*required], "additionalProperties": False}


def _text(description: str, **more: Any) -> Json:
    return {"type": "string", "description": description, **more}


def _texts(description: str) -> Json:
    return {"type": "array", "items": {"type": "string"}, "description": description}


def _count(description: str, default: int, most: int) -> Json:
    return {"type": "integer", "description": description, "default": default, "minimum": 1, "maximum": most}


def _flag(description: str) -> Json:
    return {"type": "boolean", "description": description}


_PAGE = "A path, or any name that a wikilink would resolve."
_OFFSET = {"type": "integer", "description": "The last reply's next_offset.", "default": 0, "minimum": 0}
_QUESTION = {
    "query": _text(
        'Words or a sentence, "a phrase", -excluded; tag:, path: and file: filter.', maxLength=2000
    ),
    "mode": _text("vector and deep also match by meaning, but are slower.", enum=[*MODES], default="keyword"),
    "collection": _text("Only atlas, domains, intake, journal, or one domain by its name."),
    "folder": _text("Only pages below this folder."),
    "type": _text("Only pages of this type, such as person."),
    "tags": _texts("Only pages with these tags."),
}

TOOLS = {
    "search": Tool(
        Calls.search,
        "read",
        "Find pages, best first, each with its path, description and a snippet. Search before you write, "
        "to learn whether a page exists and what it is called.",
        _takes("query", **_QUESTION, limit=_count("How many pages.", 10, 50)),
    ),
    "context": Tool(
        Calls.context,
        "read",
        "Get the best sections on a subject, with their sources, inside a budget of tokens. "
        "Use it to answer a question in one call.",
        _takes(
            "query",
            **_QUESTION,
            tokens=_count("The budget.", 2000, 8000),
            light=_flag("Give only descriptions of pages."),
        ),
    ),
    "read": Tool(
        Calls.read,
        "read",
        "Read a page's markdown, and the revision that `apply` needs to replace or delete text. "
        "A long page comes in parts: the last part's revision is that of the whole page.",
        _takes("page", page=_text(f"{_PAGE} Page#Heading gives one section."), offset=_OFFSET),
    ),
    "list": Tool(
        Calls.pages,
        "read",
        "List pages with their properties, by folder or by a condition. To find pages by their text, search.",
        _takes(
            folder=_text("By default, the whole vault."),
            where=_text(
                "A condition on properties, such as: type = person and completeness < 0.5. It takes and, or, "
                "not and parentheses, and dates as 2026-06-01, 2026-06 or today."
            ),
            sort=_text("A property; -KEY is descending.", default="path"),
            limit=_count("How many pages.", 50, 200),
            offset=_OFFSET,
        ),
    ),
    "links": Tool(
        Calls.links,
        "read",
        "List the links in a page, or those that lead to it. `resolved` is null where a link is broken.",
        _takes(
            "page",
            page=_text(_PAGE),
            direction=_text(
                "out for the page's links, in for back-links.", enum=["out", "in"], default="out"
            ),
            limit=_count("How many links.", 100, 200),
            offset=_OFFSET,
        ),
    ),
    "status": Tool(
        Calls.status,
        "read",
        "See the vault at a glance: what waits (your requests too), durable pages, and open tasks.",
        _takes(),
    ),
    "state": Tool(
        Calls.state,
        "read",
        "Read the note that you left with `save_state`, and your requests that still wait, each with any "
        "`problem` that keeps it from landing. Call it when you start work.",
        _takes(offset=_OFFSET),
    ),
    "add": Tool(
        Calls.add,
        "write",
        "Keep new knowledge as a draft. It can become durable only with a type, a description and a source. "
        "It is refused if a page has this name already: change that page instead.",
        _takes(
            "title",
            title=_text("The subject's name.", maxLength=MAX_TITLE),
            text=_text("Markdown, with [[links]] to pages that exist. What could run or load is defused."),
            type=_text("Usually concept, person, organization, reference, idea or meeting-extract."),
            description=_text("About 150 characters on why one would search for this page."),
            source=_text("Where you learned it, such as meeting."),
            source_url=_text("A URL that you have really seen."),
            source_date=_text("YYYY-MM-DD."),
            tags=_texts("Tags, without #."),
            force=_flag("Add it although a page on something else has this name."),
        ),
    ),
    "observe": Tool(
        Calls.observe,
        "write",
        "Tell the owner something about the vault itself, such as a missing page or two that disagree.",
        _takes(
            "text",
            text=_text("The remark, in Markdown."),
            category=_text("gap (the default), contradiction, connection, friction or structural."),
            involves=_texts("The pages that it is about."),
        ),
    ),
    "apply": Tool(
        Calls.apply,
        "write",
        "Change pages in one transaction: all operations land as one commit, or none does. Text is Markdown. "
        "In a durable page, new text needs `sources` and may link only to pages that exist. To replace "
        "or delete text, pass the `revision` from `read`. A change to a durable page may wait for approval.",
        requests.schema(),
        replaces=True,
    ),
    "save_state": Tool(
        Calls.save_state,
        "write",
        "Leave a note for your next start: what you were doing, and what is left. It replaces the last one.",
        _takes(
            text=_text("Markdown. Without it, the old text stays."),
            status=_text("Such as active or idle."),
            revision=_text("From `state`. With it, what another run has saved since is not erased."),
        ),
        replaces=True,
    ),
}

DUPLICATES = Tool(
    Calls.duplicates,
    "read",
    "Find the pages that already cover a title.",
    _takes("title", title=_text("The title that a new page would have.", maxLength=MAX_TITLE)),
)
FETCH = Tool(
    Calls.fetch,
    "fetch",
    "Fetch a public URL, and keep what it holds as a draft.",
    _takes("url", url=_text("An http or https URL.", pattern="^[Hh][Tt][Tt][Pp][Ss]?://", maxLength=4000)),
)
