"""Anthropic's Messages API as it is documented."""

import json

from services.openai import check_references, subschemas

KEY = "anthropic-key-0001"
MODELS = ("claude-haiku-5-5", "claude-sonnet-5-5", "claude-sonnet-5-6", "claude-opus-5-5", "claude-opus-5-6")
BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
BOUNDS |= {"minLength", "maxLength", "maxItems"}


def error(status, kind):
    return status, {"type": "error", "error": {"type": kind, "message": kind}, "request_id": "req_1"}


def message(answer, stop="end_turn", usage=(100, 20)):
    """A reply that thinks first, and then gives the answer in two blocks."""
    text = answer if isinstance(answer, str) else json.dumps(answer)
    blocks = [{"type": "text", "text": part} for part in (text[:3], text[3:])]
    counts = usage and dict(zip(("input_tokens", "output_tokens"), usage, strict=True))
    return 200, {
        "content": [{"type": "thinking", "thinking": ""}, *blocks],
        "stop_reason": stop,
        "usage": counts,
    }


def _is_recursive(schema, definitions, inside=()):
    names = [part["$ref"].rpartition("/")[2] for part in subschemas(schema) if "$ref" in part]
    return any(one in inside or _is_recursive(definitions[one], definitions, (*inside, one)) for one in names)


def service(chat):
    """`chat(request)` gives the reply to a request that keeps the contract."""

    def answer(request):
        if request.headers["x-api-key"] != KEY:
            return error(401, "authentication_error")
        assert request.headers["anthropic-version"] == "2026-10-21"
        if (request.method, request.path) == ("GET", "/models"):
            return 200, {"data": [{"id": name} for name in MODELS]}
        assert (request.method, request.path) == ("POST", "/messages")
        body = request.json
        assert body.keys() - {"system"} == {"model", "max_tokens", "messages", "output_config"}
        assert all(one["role"] == "user" and one["content"].strip() for one in body["messages"])
        if body["model"] not in MODELS:
            return error(404, "not_found_error")
        assert body["output_config"]["format"]["type"] == "json_schema"
        check_references(schema := body["output_config"]["format"]["schema"])
        for part in subschemas(schema):
            assert not part.keys() & BOUNDS and part.get("minItems", 0) <= 1
            assert part.get("type") != "object" or part["additionalProperties"] is False
        if _is_recursive(schema, schema.get("$defs", {})):
            return error(400, "Too many recursive definitions in schema")
        return chat(request)

    return answer
