"""Resolvers that look up names in the vault itself. They never see private pages."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from vaultkit.checks.lookup import NameIndex, pages_by_name
from vaultkit.checks.scores import type_of
from vaultkit.checks.view import View
from vaultkit.markdown import fields
from vaultkit.markdown.labels import IDENTITIES
from vaultkit.markdown.names import name_key
from vaultkit.markdown.paths import conflict_original, is_hidden, is_hub
from vaultkit.markdown.reading.phrases import PhraseMatcher, is_distinct, phrase_of
from vaultkit.resolvers.contract import VAULT, Answer, Call, Question, Resolver, view_of
from vaultkit.schema import TEXT, WORDS, Json, listing, record

SURE = {"path": 1.0, "email": 1.0, "x_handle": 1.0, "name": 0.95, "alias": 0.9, "similar": 0.6}
IN_TEXT = 0.9  # a known name may stand there as an ordinary word
MAX_TEXT = 50_000  # characters
MAX_GUESSED = 20
TYPES = ("person", "organization", "concept")

_EMAIL = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"
_HANDLE = r"(?<![A-Za-z0-9_@/.])@[A-Za-z0-9_]{1,15}(?![A-Za-z0-9_@]|[./-][A-Za-z0-9])"
_ADDRESS = re.compile(rf"(?a)(?P<url>https?://\S+)|(?P<email>{_EMAIL})|(?P<x_handle>{_HANDLE})")


class BrainSlugLookup(Resolver):
    """Resolver that finds a page by path, name, alias, e-mail address or X handle."""

    id = "brain_slug_lookup"
    description = "The page that has a name, an alias, an e-mail address or an X handle"
    backend = VAULT
    input_schema = record({"name": {**WORDS, "maxLength": 500}}, {"type": WORDS})
    output_schema = record(
        {"path": TEXT, "title": TEXT, "type": TEXT, "matched": {"enum": [*SURE]}, "others": listing(TEXT)}
    )
    examples = ({"name": "Sen no Rikyū"}, {"name": "@urasenke", "type": "organization"})

    def resolve(self, request: Json, call: Call) -> Answer:
        view = view_of(call)
        public = _public_pages(view)
        if "type" in request:
            kind = fields.as_word(request["type"])
            public = [path for path in public if _type(view, path) == kind]
        for matched, paths in _matches(view, public, request["name"].strip()):
            if paths:
                path, *others = _prefer_durable(view, paths)
                if matched == "name" and _is_alias(view, request["name"], path):
                    matched = "alias"
                title = fields.title(path, view.page(path))
                found = {"path": path, "title": title, "type": _type(view, path), "matched": matched}
                return Answer(found | {"others": others}, SURE[matched] / (1 + len(others)))
        return Answer(None)


class TextToEntities(Resolver):
    """Resolver that finds known names and addresses in a text, with a model as fallback."""

    id = "text_to_entities"
    description = "The known names, e-mail addresses and X handles in a text, or else those a model sees"
    backend = VAULT
    fallback = "small"
    input_schema = record({"text": {**WORDS, "maxLength": MAX_TEXT}})
    output_schema = listing(record({"name": WORDS, "type": TEXT, "path": {"type": ["string", "null"]}}))
    examples = ({"text": "Sen no Rikyū served tea in Kyoto. Write to tea@example.org or @urasenke."},)

    def resolve(self, request: Json, call: Call) -> Answer:
        view, text = view_of(call), request["text"]
        entities: dict[str, Json] = {}
        for _, name, kind, paths in sorted(_mentions(view, text)):
            path, *others = _prefer_durable(view, paths) or [""]
            own = path if path and not others else None  # of namesakes, none is picked
            entity = {"name": name, "type": (own and _type(view, own)) or kind, "path": own}
            entities.setdefault(own or phrase_of(name), entity)
        return Answer(list(entities.values()) or None, IN_TEXT)

    def question(self, request: Json) -> Question:
        entity = record({"name": {"type": "string", "maxLength": 80}, "type": {**TEXT, "enum": [*TYPES]}})
        return Question(
            "List the people, organizations and concepts that the text names, each spelled as in the text.",
            request["text"],
            record({"entities": listing(entity, maxItems=min(MAX_GUESSED, len(request["text"]) // 16 + 1))}),
        )

    def from_model(self, request: Json, value: Any) -> Any:
        """Keep only the model's entities that occur in the text, as they are written there."""
        text = request["text"]
        types = {phrase_of(one["name"]): one["type"] for one in value["entities"] if is_distinct(one["name"])}
        found: dict[str, Json] = {}
        for phrase, start, end in PhraseMatcher(types).in_line(_flat(text)):
            found.setdefault(phrase, {"name": _words(text[start:end]), "type": types[phrase], "path": None})
        return list(found.values()) or None


def _public_pages(view: View) -> list[str]:
    """Return the pages that a look-up may find."""
    pages = (path for path in view.pages() if view.settings.tier(path) not in ("review", "template"))
    return [p for p in pages if not (is_hidden(p) or is_hub(p) or conflict_original(p) or view.is_private(p))]


def _is_alias(view: View, name: str, path: str) -> bool:
    page = view.page(path)
    key, title = name_key(name), name_key(fields.title(path, page))
    return key != title and key in map(name_key, fields.aliases(page))


def _prefer_durable(view: View, paths: Sequence[str]) -> list[str]:
    """Drop drafts and notes if a durable page has the same name."""
    once = list(dict.fromkeys(paths))
    return [path for path in once if view.tier(path) == "durable"] or once


def _type(view: View, path: str) -> str:
    """Return the name of the page's first type. Some vaults list several, or link to a page for each."""
    return re.sub(r"^\[\[(?:[^\]|#]*/)?|[\]|#,].*", "", type_of(view.settings, path, view.page(path)))


def _matches(view: View, paths: list[str], name: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each kind of match with its pages, most certain first. An address is never matched loosely."""
    yield "path", [path for path in paths if name == path or ("/" in name and f"{name}.md" == path)]
    index = NameIndex(view, paths)
    if re.fullmatch(_EMAIL, fields.identity(name)):
        yield "email", index.holders("email", name)
    elif name.startswith("@") or re.match(fields.X_PROFILE, name, re.IGNORECASE):
        yield "x_handle", index.holders("x_handle", name)
    else:
        yield "name", sorted(index.named(name), key=lambda path: _is_alias(view, name, path))
        yield "similar", list(index.duplicates([name]))


def _mentions(view: View, text: str) -> Iterator[tuple[int, str, str, list[str]]]:
    """Yield the offset, words, kind and pages of each address and known name in a text.

    Only durable pages' names count: those of other notes are too often everyday words.
    """
    paths = _public_pages(view)
    if addresses := [found for found in _ADDRESS.finditer(text) if found.lastgroup in IDENTITIES]:
        index = NameIndex(view, paths)
        for found in addresses:
            kind = found.lastgroup or ""
            yield found.start(), found[0], kind, index.holders(kind, found[0])
    durable = filter(view.is_knowledge, paths)
    known = pages_by_name(
        view, durable, lambda name: phrase_of(name) if is_distinct(name) else "", fields.lookup_names
    )
    prose = _ADDRESS.sub(lambda found: "\0" * len(found[0]), _flat(text))
    for phrase, start, end in PhraseMatcher(known).in_line(prose):
        yield start, _words(text[start:end]), "", known[phrase]


def _flat(text: str) -> str:
    """Turn text into one line of the same length, in which a name inside a link is found too."""
    return re.sub(r"[\s\[\]]", " ", text)


def _words(text: str) -> str:
    return " ".join(text.split())


RESOLVERS = (BrainSlugLookup(), TextToEntities())
