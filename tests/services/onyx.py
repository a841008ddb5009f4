"""Onyx's ingestion API, with the habits that catch a careless client."""

import datetime
from urllib.parse import quote, unquote

KEY = "onyx-key-for-tests"
BASE = "/api/onyx-api"
PUBLIC_PAIR = 1


def error(status, detail):
    return status, {"error_code": "ERROR", "detail": detail}


def is_valid(document):
    def is_text(value):
        return isinstance(value, str) or (isinstance(value, list) and all(isinstance(v, str) for v in value))

    return (
        set(document) <= {"id", "semantic_identifier", "sections", "metadata", "title", "doc_updated_at"}
        and isinstance(document.get("semantic_identifier"), str)
        and isinstance(document.get("metadata"), dict)
        and all(map(is_text, document["metadata"].values()))
        and isinstance(document.get("sections"), list)
        and all(isinstance(section.get("text"), str) for section in document["sections"])
    )


class Onyx:
    """`interfere(request)` may give a reply in the server's place."""

    def __init__(self, pairs=(PUBLIC_PAIR, 7, 8)):
        self.documents, self.pairs = {}, {pair: set() for pair in pairs}
        self.uploaded = set()  # the ids of documents that arrived another way
        self.unindexable = set()  # the titles of documents that are listed, and can't be embedded
        self.indexed = set()
        self.interfere = lambda request: None

    def held(self, pair):
        return [self.documents[name] for name in sorted(self.pairs[pair])]

    def __call__(self, request):
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            return error(401, "the key is not known")
        if reply := self.interfere(request):
            return reply
        match request.method, request.path.startswith(BASE) and request.path.split("/")[3:]:
            case "POST", ["ingestion"]:
                return self.ingest(**request.json)
            case "GET", ["ingestion"]:
                return self.listing(self.documents.keys() - self.uploaded)
            case "GET", ["connector-docs", pair]:
                return self.listing(self.pairs.get(int(pair), ()))
            case "DELETE", ["ingestion", name]:
                return self.delete(unquote(name))
        return error(404, "no such route")

    def listing(self, names):
        titles = {name: self.documents[name]["semantic_identifier"] for name in sorted(names)}
        return 200, [{"document_id": name, "semantic_id": one, "link": None} for name, one in titles.items()]

    def ingest(self, document, cc_pair_id=PUBLIC_PAIR):
        if not is_valid(document):
            return 422, {"status_code": 10422, "message": "the document is not valid", "data": None}
        if cc_pair_id not in self.pairs:
            return error(400, "no such connector")
        name = quote(document["id"].replace(" ", "_"), safe="")
        new = {"doc_updated_at": datetime.datetime.now(datetime.UTC).isoformat(), **document}
        old = self.documents.get(name)
        if not old or old["sections"] != new["sections"] or old["doc_updated_at"] < new["doc_updated_at"]:
            self.documents[name] = new
        self.pairs[cc_pair_id].add(name)
        is_new = name not in self.indexed and document["semantic_identifier"] not in self.unindexable
        self.indexed |= {name} if is_new else set()
        return 200, {"document_id": name, "already_existed": not is_new}

    def delete(self, name):
        if name not in self.documents:
            return error(404, "no such document")
        if name in self.uploaded:
            return error(400, "it did not arrive by the ingestion API")
        del self.documents[name]
        self.indexed.discard(name)
        for names in self.pairs.values():
            names.discard(name)
        return 200, None
