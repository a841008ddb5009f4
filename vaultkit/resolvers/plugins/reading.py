"""Resolvers that a YAML file declares: running one, and parsing its file, of which nothing is executed."""

import itertools
import json
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from string import Template
from typing import Any, NamedTuple, get_args

import yaml

from vaultkit.config.entries import MAX_BYTES, ConfigSection, ConfigValue
from vaultkit.resolvers.config import base_url, dollars
from vaultkit.resolvers.contract import DAY, ID, Answer, Backend, Call, Cost, Question, Resolver
from vaultkit.resolvers.errors import ResolverError
from vaultkit.resolvers.plugins.templates import (
    ABSENT,
    filled,
    follow_pointer,
    headers_of,
    names_in,
    path_of,
    query_of,
)
from vaultkit.schema import Json, record, schema_error, validation_error

FORMAT = 1
MAX_NODES = 20_000  # after aliases expand
MAX_DEPTH = 30

_REQUIRED = ("id", "description", "cost", "url", "request", "input_schema", "output_schema")
_SECONDS = {"cache_seconds": (0, 365 * DAY), "deadline_seconds": (1, 600), "interval_seconds": (0, 600)}
_OPTIONAL = ("format", "price", "key", "variables", "self_hosted", "reply", "health", "examples", "fallback")
_RESERVED_HEADERS = ("host", "content-length", "transfer-encoding", "connection", "accept-encoding")
_PLAIN_TAG = re.compile(r"tag:yaml\.org,2002:(?:map|seq|str|int|float|bool|timestamp|value)")
_LITERAL = re.compile(r"true|false|-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]+)?(?:e[-+][0-9]{1,2})?")


class RequestTemplate(NamedTuple):
    """The templates of a request."""

    method: str
    path: str
    query: Json
    headers: Json
    body: Any


class ReplyPointers(NamedTuple):
    """JSON pointers to the parts of a reply."""

    value: str | Mapping[str, str]
    source: str | None
    nothing: tuple[str, ...]  # statuses, or "absent", that mean that there is nothing to find
    confidence: float


class YamlResolver(Resolver):
    """A resolver whose request and reply are described by a YAML file."""

    template: RequestTemplate
    pointers: ReplyPointers

    def resolve(self, request: Json, call: Call) -> Answer:
        call.charge(0)
        fields = self.input_schema.get("properties", {})
        defaults = {name: one["default"] for name, one in fields.items() if _has_default(one)}
        values = {**defaults, **request, **call.service.variables}
        template, price = self.template, call.service.prices.get("call", 0)
        body = filled(template.body, values)
        try:
            reply = call.request(
                template.method,
                path_of(template.path, values),
                params=query_of(template.query, values),
                headers=headers_of(template.headers, values),
                json=None if body is ABSENT else body,
            )
        except ResolverError as error:
            if str(error.status) not in self.pointers.nothing:
                raise
            call.charge(price)
            return Answer(None)
        call.charge(price)
        return self._answer(reply.json() if reply.status != 204 else None)

    def _answer(self, raw: Any) -> Answer:
        where, nothing = self.pointers.value, "absent" in self.pointers.nothing
        if isinstance(where, str):
            value = follow_pointer(raw, where)
        else:
            parts = {name: follow_pointer(raw, pointer) for name, pointer in where.items()}
            found = {name: part for name, part in parts.items() if part is not ABSENT and part is not None}
            value = found or (None if None in parts.values() else ABSENT)
        if value is ABSENT and not nothing:
            raise ResolverError("the reply has nothing where the plugin's `reply.value` points")
        source = self.pointers.source and follow_pointer(raw, self.pointers.source)
        value = None if value is ABSENT else value
        return Answer(value, self.pointers.confidence, source if isinstance(source, str) else "", raw)

    def fingerprint(self, request: Json) -> object:
        """Include the plugin's definition, so that editing it invalidates the cache."""
        return request, self.template, self.pointers, self.input_schema, self.output_schema

    def authorize(self, key: str, call: Call) -> Mapping[str, str]:
        """Return every header that needs no request field, so that the health check has it too."""
        is_placed = self.backend.key in names_in([self.template.headers, self.template.query])
        usual = {} if is_placed else super().authorize(key, call)
        return {**usual, **headers_of(self._constant(self.template.headers), self._secrets(key, call))}

    def authorize_query(self, key: str, call: Call) -> Mapping[str, str]:
        return query_of(self._constant(self.template.query), self._secrets(key, call))

    def _constant(self, templates: Json) -> Json:
        """Return the templates that use no field of a request."""
        return {name: one for name, one in templates.items() if names_in(one) <= {*self.backend.secrets}}

    def _secrets(self, key: str, call: Call) -> Json:
        return {**call.service.variables, self.backend.key: key}

    def question(self, request: Json) -> Question:
        """Wrap the schema in an object, as models require, and allow null for "unknown"."""
        value = dict(self.output_schema)
        shared = {"$defs": value.pop("$defs")} if "$defs" in value else {}  # a `$ref` looks at the top
        schema = record({"value": {"anyOf": [value, {"type": "null"}]}}) | shared
        return super().question(request)._replace(schema=schema)

    def from_model(self, request: Json, value: Any) -> Any:
        return value["value"]


def _has_default(schema: object) -> bool:
    return isinstance(schema, dict) and "default" in schema


def read_plugin(path: Path) -> Resolver:
    with path.open("rb") as file:
        top = ConfigValue.of(str(path), file.read(MAX_BYTES + 1))
    top.require_format(FORMAT)
    given = top.section([*_REQUIRED, *_OPTIONAL, *_SECONDS])
    if lacking := [key for key in _REQUIRED if key not in given]:
        top.fail(f"should have {', '.join(lacking)}")
    plugin = YamlResolver()
    plugin.id = given["id"].matching(ID, "made of small letters, digits and '_'")
    plugin.description = " ".join(given["description"].text().split())
    plugin.cost = given["cost"].choice(get_args(Cost))  # type: ignore[assignment]
    plugin.backend = _backend(plugin, given)
    plugin.input_schema = {"type": "object", "additionalProperties": False, **_schema(given["input_schema"])}
    plugin.output_schema = _schema(given["output_schema"])
    plugin.template = _request_template(
        given["request"], plugin.input_schema.get("properties", {}), plugin.backend
    )
    plugin.pointers = _reply_pointers(given["reply"])
    plugin.examples = _examples(given["examples"], plugin.input_schema)
    plugin.health = _path(given["health"]) if "health" in given else None
    plugin.fallback = given["fallback"].text("") or None
    for key in _SECONDS.keys() & given.keys():
        setattr(plugin, key, given[key].number(*_SECONDS[key]))
    return plugin


def _path(entry: ConfigValue) -> str:
    return entry.matching(r"/[^\s?#\\]*", "a path that starts with '/', and has no query or space")


def _backend(plugin: Resolver, given: ConfigSection) -> Backend:
    """Return the plugin's own backend, which has the plugin's name."""
    prices = {"call": dollars(given["price"])} if "price" in given else {}
    if (plugin.cost == "paid") != bool(prices.get("call")):
        given["cost"].fail("should be `paid` exactly when `price` names the US dollars that a call costs")
    key = given["key"].text("")
    variables = given["variables"].texts()
    for setting, names in (("key", [key] if key else []), ("variables", variables)):
        if not all(re.fullmatch(r"[A-Z][A-Z0-9_]*", name) for name in names):
            given[setting].fail("should name an environment variable in capitals, and not hold its value")
    if key in variables:
        given["variables"].fail(f"should leave out {key}, which is the key")
    url = base_url(given["url"])
    return Backend(plugin.id, url, key, variables, prices, self_hosted=given["self_hosted"].flag())


def _schema(entry: ConfigValue) -> Json:
    schema = _data(entry)
    if not isinstance(schema, dict):
        entry.fail("should be a JSON Schema, such as `type: string`")
    if error := schema_error(schema):
        for step in error.absolute_path:  # down to the line that is at fault
            if entry.is_mapping:
                entry = dict(entry.items(empty=True)).get(str(step), entry)
        entry.fail(f"is not valid in a JSON Schema: {error.message[:200]}")
    return schema


def _examples(entry: ConfigValue, schema: Json) -> list[Json]:
    for example in entry.each():
        if problem := validation_error(_data(example), schema):
            example.fail(f"has one that does not fit input_schema: {problem}")
    return [_data(example) for example in entry.each()]


def _request_template(entry: ConfigValue, fields: Collection[str], backend: Backend) -> RequestTemplate:
    given = entry.section(RequestTemplate._fields)
    if clash := set(fields) & set(backend.secrets):
        entry.fail(f"can't tell the field {min(clash)} from the variable; rename one")
    known = [*fields, *backend.variables]
    method = given["method"].choice(("get", "post", "put"), "get")
    if "body" in given and method == "get":
        given["body"].fail("needs `method: POST`")
    if "path" in given:
        _path(given["path"])
    path, body = _template(given["path"], known), _template(given["body"], known)
    query, headers = dict(given["query"].items()), dict(given["headers"].items())
    for name, header in headers.items():
        if not re.fullmatch(r"(?a)[\w-]+", name) or name.lower() in _RESERVED_HEADERS:
            header.fail("is not a header that a plugin can set")

    def keyed(entries: Mapping[str, ConfigValue]) -> Json:
        found = {
            name: _template(one, [*fields, *backend.secrets], as_text=True) for name, one in entries.items()
        }
        for name, template in found.items():
            if backend.key in names_in(template) and names_in(template) & set(fields):
                entries[name].fail("should hold the key or a field of the request, and not both")
        return found

    return RequestTemplate(method.upper(), (path or "").strip(), keyed(query), keyed(headers), body)


def _template(entry: ConfigValue, known: Collection[str], *, as_text: bool = False) -> Any:
    template = _data(entry, as_text=as_text)
    if isinstance(template, dict | list):
        for part in dict(entry.items()).values() if entry.is_mapping else entry.each():
            _template(part, known)
    elif isinstance(template, str):
        if not Template(template).is_valid():
            entry.fail("has a '$' that starts no name; write $$ for a dollar sign")
        if unknown := names_in(template) - set(known):
            entry.fail(f"cannot use ${min(unknown)}; it can use: {', '.join(f'${name}' for name in known)}")
        if (braced := re.search(r"(?<!\$)\{(\w+)\}", template)) and braced[1] in known:
            entry.fail(f"should say ${braced[1]}, and not {braced[0]}")
    return template


def _reply_pointers(entry: ConfigValue) -> ReplyPointers:
    def pointer(one: ConfigValue) -> str:
        return one.matching(r"(?:/(?:[^~/]|~[01])*)+", "a JSON pointer, such as /results/0/title")

    given = entry.section(ReplyPointers._fields)
    value: str | Mapping[str, str] = ""
    if where := given.get("value"):
        value = {name: pointer(one) for name, one in where.items()} if where.is_mapping else pointer(where)
    nothing = tuple(map(str.lower, given["nothing"].texts()))
    if not set(nothing) <= {"absent", "400", "404", "410", "422"}:
        given["nothing"].fail("should list some of: absent, 400, 404, 410, 422")
    sure = given.get("confidence")
    confidence = float(sure.matching(r"0|0?\.[0-9]+|1(?:\.0*)?", "a number from 0 to 1")) if sure else 1.0
    return ReplyPointers(value, pointer(given["source"]) if "source" in given else None, nothing, confidence)


def _data(top: ConfigValue, *, as_text: bool = False) -> Any:
    """Convert YAML to JSON. What JSON would not read as a number or a boolean, such as `no`, is text.

    With `as_text` everything is, so that a version such as 2.10 is sent as it was typed.
    """
    count = itertools.count()

    def read(entry: ConfigValue, depth: int) -> Any:
        node = entry.node
        if next(count) > MAX_NODES or depth > MAX_DEPTH:
            entry.fail(f"is past the limit of {MAX_NODES:,} values or {MAX_DEPTH} levels")
        if node is None or entry.empty:
            return None
        if not _PLAIN_TAG.fullmatch(node.tag):
            entry.fail("has a YAML tag, and a plugin holds plain data only; remove the tag")
        if isinstance(node, yaml.MappingNode):
            if any(key.tag.endswith(":merge") for key, _ in node.value):
                entry.fail("uses `<<`, which plugins don't have; write the keys out")
            return {key: read(one, depth + 1) for key, one in entry.items(empty=True)}
        if isinstance(node, yaml.SequenceNode):
            return [read(entry._replace(node=one), depth + 1) for one in node.value]
        is_text = as_text or node.tag.endswith(":str") or not _LITERAL.fullmatch(node.value.lower())
        return node.value if is_text else json.loads(node.value.lower())

    return read(top, 0)
