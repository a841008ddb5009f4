"""The Operation class, which derives a JSON Schema, a runner and a Python method from one function."""

import inspect
import json
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, get_type_hints

from vaultkit.markdown.paths import fold
from vaultkit.schema import Json, record
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.operations.field_types import schema_of
from vaultkit.writer.operations.rights import require_right_to_erase

Fields = ParamSpec("Fields")

WHOLE_PAGE = "the whole page"


def one_property(given: Json) -> str:
    """The `sets` option of an operation that changes only the property named by its `key`."""
    return f"property {fold(given['key'])}"


def _only_adds(given: Json) -> str:
    return json.dumps({key: given[key] for key in given.keys() - {"revision"}}, sort_keys=True)


@dataclass
class Operation(Generic[Fields]):
    """The declaration of an operation.

    function: `_NAME(changeset, …)`, which returns the path that it wrote. Its other parameters are the
        operation's fields, with types from field_types.py; `from_` is the field `from`. The first paragraph
        of its docstring is the description in the schema and in the manual.
    rights: `editable` or `writable`. It checks the page that the first field names, and the `revision`.
        The function then gets that page's path in place of its name. With None, the function must check.
    erases: it can remove text from that page, so an agent must have read all of the page.
    rescores: it writes knowledge, so a page that it changes gets a new completeness score.
    sets: names the part of the page that a request sets. Two queued requests that set the same part
        collide. By default an operation only adds, and collides only with a copy of itself.
    """

    function: Callable[Concatenate[Changeset, Fields], str]
    _: KW_ONLY
    rights: Callable[[Changeset, str, str | None], str] | None
    erases: bool = False
    rescores: bool = False
    sets: Callable[[Json], str] = _only_adds

    @property
    def name(self) -> str:
        return self.function.__name__.removeprefix("_")

    @cached_property
    def fields(self) -> dict[str, inspect.Parameter]:
        """The function's parameters, by their names in JSON."""
        _, *parameters = inspect.signature(self.function).parameters.values()
        return {parameter.name.removesuffix("_"): parameter for parameter in parameters}

    def schema(self) -> Json:
        """Return the JSON Schema of this operation's object in a request."""
        description = " ".join((inspect.getdoc(self.function) or "").split("\n\n")[0].split())
        required: dict[str, Json] = {"op": {"const": self.name}}
        optional: dict[str, Json] = {}
        for name, field in self.fields.items():
            (required if field.default is field.empty else optional)[name] = schema_of(field.annotation)
        return {"description": description, **record(required, optional)}

    def run(self, changeset: Changeset, given: Json) -> str:
        """Run it on fields that fit the schema, and return the path written. A failure changes nothing."""
        arguments = {field.name: given[name] for name, field in self.fields.items() if name in given}
        function: Callable[..., str] = self.function
        with changeset.step():
            if self.rights:
                first, revision = next(iter(arguments)), given.get("revision")
                arguments[first] = self.rights(changeset, arguments[first], revision)
                if self.erases:
                    require_right_to_erase(changeset, arguments[first], revision)
            before = dict(changeset.pages)
            path = function(changeset, **arguments)
            if self.rescores and changeset.pages.get(path) is not before.get(path):
                changeset.enriched.add(path)
        changeset.operations.append(self.name)
        return path

    def __get__(self, transaction: object, owner: type | None = None) -> Callable[Fields, str]:
        """Act as a method of Transaction."""
        return self._method if transaction is None else MethodType(self._method, transaction)

    @cached_property
    def _method(self) -> Callable[..., str]:
        """A method with the function's signature, which passes its arguments to `Transaction.apply`."""
        types = get_type_hints(self.function)  # without their schemas
        this = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
        fields = (field.replace(annotation=types[field.name]) for field in self.fields.values())
        signature = inspect.Signature([this, *fields], return_annotation=str)

        def method(transaction: Any, *args: object, **named: object) -> Any:
            _, *bound = signature.bind(transaction, *args, **named).arguments.items()
            # None means "not given", except in a field that takes any JSON value.
            given = {key.rstrip("_"): one for key, one in bound if one is not None or types[key] is object}
            return transaction.apply({"op": self.name, **given})

        method.__name__, method.__doc__ = self.name, self.function.__doc__
        method.__signature__ = signature  # type: ignore[attr-defined]
        return method
