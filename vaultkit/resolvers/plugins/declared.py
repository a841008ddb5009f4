"""An HTTP resolver that runs from the templates and pointers of a YAML plugin."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from vaultkit.resolvers.contract import Answer, Call, Question, Resolver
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
from vaultkit.schema import Json, record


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
