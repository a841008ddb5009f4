"""Fill a YAML plugin's request templates, escaping each value, and follow its JSON pointers."""

import json
import re
from collections.abc import Mapping
from string import Template
from typing import Any
from urllib.parse import quote

from vaultkit.resolvers.errors import ResolverError
from vaultkit.schema import Json

ABSENT: Any = object()


def names_in(template: object) -> set[str]:
    """Return the `$names` in a text, or anywhere in a JSON value."""
    if isinstance(template, str):
        return set(Template(template).get_identifiers())
    if isinstance(template, dict):
        template = list(template.values())
    return {name for part in template for name in names_in(part)} if isinstance(template, list) else set()


def filled(template: Any, values: Json) -> Any:
    """Substitute values. A lone `$name` keeps its type, and a part with a missing value is dropped."""
    if isinstance(template, dict):
        return {key: one for key, part in template.items() if (one := filled(part, values)) is not ABSENT}
    if isinstance(template, list):
        return [one for part in template if (one := filled(part, values)) is not ABSENT]
    if not isinstance(template, str):
        return template
    names = names_in(template)
    if not names <= values.keys():
        return ABSENT
    if re.fullmatch(r"(?a)\$\w+|\$\{\w+\}", template):
        return values[names.pop()]
    return Template(template).substitute({name: _text(values[name]) for name in names})


def path_of(template: str, values: Json) -> str:
    """Fill a URL path. Each value stays within its segment, even at a server that decodes `%2F`."""
    steps = []
    for step in template.split("/"):
        if names := names_in(step):
            texts = {name: "" if values.get(name) is None else _text(values[name]) for name in names}
            plain = Template(step).substitute(texts)
            if not all(texts.values()) or {".", ".."} & set(re.split(r"[/\\;]", plain)):
                raise ResolverError(f"{min(names)} goes into a path, so it can't be empty, '.' or '..'")
            steps.append(Template(step).substitute({key: quote(one, safe="") for key, one in texts.items()}))
        else:
            steps.append(Template(step).substitute())
    return "/".join(steps)


def query_of(templates: Json, values: Json) -> dict[str, Any]:
    """Fill query parameters. A list repeats its parameter."""
    return {
        name: [*map(_text, value)] if isinstance(value, list) else _text(value)
        for name, value in filled(templates, values).items()
        if value is not None
    }


def headers_of(templates: Json, values: Json) -> dict[str, str]:
    """Fill headers, each of which must be one line of ASCII."""
    headers = {name: _text(value) for name, value in filled(templates, values).items() if value is not None}
    for name, text in headers.items():
        if not (text.isascii() and text.isprintable()):
            raise ResolverError(f"the header {name} can hold only one line of ASCII")
    return {name: text.strip() for name, text in headers.items()}


def follow_pointer(document: Any, pointer: str) -> Any:
    """Follow a JSON pointer. Return None past a null or a list's end, and ABSENT for another shape."""
    for step in pointer.split("/")[1:]:
        if isinstance(document, list) and re.fullmatch(r"[0-9]{1,9}", step):
            document = document[int(step)] if int(step) < len(document) else None
        elif isinstance(document, Mapping):
            document = document.get(step.replace("~1", "/").replace("~0", "~"), ABSENT)
        elif document is not None:
            return ABSENT
    return document


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
