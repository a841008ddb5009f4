"""Look-ups in the vault itself. To them a private page does not exist."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from vaultkit.checks.scores import type_of
from vaultkit.checks.view import View
from vaultkit.markdown import fields
from vaultkit.markdown.labels import IDENTITIES
from vaultkit.markdown.names import name_key, near_duplicates
from vaultkit.markdown.paths import conflict_original, is_hidden, is_hub
from vaultkit.markdown.reading.phrases import Phrasebook, is_distinct, phrase_of
from vaultkit.resolvers.contract import VAULT, Answer, Json, Question, Resolver
from vaultkit.resolvers.network.call import Call, view_of
from vaultkit.resolvers.schemas import TEXT, WORDS, listing, record

SURE = {"path": 1.0, "email": 1.0, "x_handle": 1.0, "name": 0.95, "alias": 0.9, "similar": 0.6}
IN_TEXT = 0.9  # a known name may stand there as an ordinary word
MAX_TEXT = 50_000  # characters
MAX_GUESSED = 20
TYPES = ("person", "organization", "concept")

_EMAIL = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"
_HANDLE = r"(?<![A-Za-z0-9_@/.])@[A-Za-z0-9_]{1,15}(?![A-Za-z0-9_@]|[./-][A-Za-z0-9])"
_ADDRESS = re.compile(rf"(?a)(?P<url>https?://\S+)|(?P<email>{_EMAIL})|(?P<x_handle>{_HANDLE})")


class PublicNames:
    """What the pages that aren't private are called."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.paths = [path for path in view.pages() if _is_subject(view, path)]

    def of(self, path: str) -> list[str]:
        return fields.lookup_names(path, self.view.page(path))

    def is_alias(self, name: str, path: str) -> bool:
        page = self.view.page(path)
        key, title = name_key(name), name_key(fields.title(path, page))
        return key != title and key in map(name_key, fields.aliases(page))

    def holders(self, key: str) -> dict[str, list[str]]:
        """The pages by their `email` or `x_handle`."""
        found = defaultdict(list)
        for path in self.paths:
            for identity in fields.texts(self.view.page(path), key):
                found[fields.identity(identity)].append(path)
        return found

    def foremost(self, paths: Sequence[str]) -> list[str]:
        """A durable page comes before any draft or note of the same name."""
        once = list(dict.fromkeys(paths))
        return [path for path in once if self.view.settings.tier(path) == "durable"] or once

    def type(self, path: str) -> str:
        """Some vaults list types, or link to a page for each. The first counts, by its name."""
        typed = type_of(self.view.settings, path, self.view.page(path))
        return re.sub(r"^\[\[(?:[^\]|#]*/)?|[\]|#,].*", "", typed)


class BrainSlugLookup(Resolver):
    id = "brain_slug_lookup"
    description = "The page that has a name, an alias, an e-mail address or an X handle"
    backend = VAULT
    input_schema = record({"name": {**WORDS, "maxLength": 500}}, {"type": WORDS})
    output_schema = record(
        {"path": TEXT, "title": TEXT, "type": TEXT, "matched": {"enum": [*SURE]}, "others": listing(TEXT)}
    )
    examples = ({"name": "Sen no Rikyū"}, {"name": "@urasenke", "type": "organization"})

    def resolve(self, request: Json, call: Call) -> Answer:
        names = PublicNames(view_of(call))
        if "type" in request:
            kind = fields.as_word(request["type"])
            names.paths = [path for path in names.paths if names.type(path) == kind]
        for matched, paths in _matches(names, request["name"].strip()):
            if paths:
                path, *others = names.foremost(paths)
                if matched == "name" and names.is_alias(request["name"], path):
                    matched = "alias"
                title = fields.title(path, names.view.page(path))
                found = {"path": path, "title": title, "type": names.type(path), "matched": matched}
                return Answer(found | {"others": others}, SURE[matched] / (1 + len(others)))
        return Answer(None)


class TextToEntities(Resolver):
    id = "text_to_entities"
    description = "The known names, e-mail addresses and X handles in a text, or else those a model sees"
    backend = VAULT
    fallback = "small"
    input_schema = record({"text": {**WORDS, "maxLength": MAX_TEXT}})
    output_schema = listing(record({"name": WORDS, "type": TEXT, "path": {"type": ["string", "null"]}}))
    examples = ({"text": "Sen no Rikyū served tea in Kyoto. Write to tea@example.org or @urasenke."},)

    def resolve(self, request: Json, call: Call) -> Answer:
        names, text = PublicNames(view_of(call)), request["text"]
        entities: dict[str, Json] = {}
        for _, name, kind, paths in sorted([*_addresses(names, text), *_known_names(names, text)]):
            path, *others = names.foremost(paths) or [""]
            own = path if path and not others else None  # of namesakes, none is picked
            entity = {"name": name, "type": (own and names.type(own)) or kind, "path": own}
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
        """Only what stands in the text is kept, in the text's own spelling."""
        text = request["text"]
        types = {phrase_of(one["name"]): one["type"] for one in value["entities"] if is_distinct(one["name"])}
        found: dict[str, Json] = {}
        for phrase, start, end in Phrasebook(types).in_line(_flat(text)):
            found.setdefault(phrase, {"name": _words(text[start:end]), "type": types[phrase], "path": None})
        return list(found.values()) or None


def _is_subject(view: View, path: str) -> bool:
    apart = view.settings.tier(path) in ("review", "template") or is_hidden(path)
    return not (apart or is_hub(path) or conflict_original(path) or view.is_private(path))


def _matches(names: PublicNames, name: str) -> Iterator[tuple[str, list[str]]]:
    """The pages that each kind of match gives, surest first. An address is never matched loosely."""
    yield "path", [path for path in names.paths if name == path or ("/" in name and f"{name}.md" == path)]
    identity = fields.identity(name)
    if re.fullmatch(_EMAIL, identity):
        yield "email", names.holders("email").get(identity, [])
    elif name.startswith("@") or re.match(fields.X_PROFILE, name, re.IGNORECASE):
        yield "x_handle", names.holders("x_handle").get(identity, [])
    else:
        named = defaultdict(list)
        for path in names.paths:
            for key in map(name_key, names.of(path)):
                named[key].append(path)
        yield "name", sorted(named.get(name_key(name), []), key=lambda path: names.is_alias(name, path))
        yield "similar", named.get(next(near_duplicates(name, named), ""), [])


def _addresses(names: PublicNames, text: str) -> Iterator[tuple[int, str, str, list[str]]]:
    holders = {kind: names.holders(kind) for kind in IDENTITIES}
    for found in _ADDRESS.finditer(text):
        if (kind := found.lastgroup or "") in holders:
            yield found.start(), found[0], kind, holders[kind].get(fields.identity(found[0]), [])


def _known_names(names: PublicNames, text: str) -> Iterator[tuple[int, str, str, list[str]]]:
    """Only durable pages count: the names of other notes are too often everyday words."""
    known = defaultdict(list)
    for path in filter(names.view.is_knowledge, names.paths):
        for name in filter(is_distinct, names.of(path)):
            known[phrase_of(name)].append(path)
    prose = _ADDRESS.sub(lambda found: "\0" * len(found[0]), _flat(text))
    for phrase, start, end in Phrasebook(known).in_line(prose):
        yield start, _words(text[start:end]), "", known[phrase]


def _flat(text: str) -> str:
    """One line of the same length, in which a name inside a link is found too."""
    return re.sub(r"[\s\[\]]", " ", text)


def _words(text: str) -> str:
    return " ".join(text.split())


RESOLVERS = (BrainSlugLookup(), TextToEntities())
