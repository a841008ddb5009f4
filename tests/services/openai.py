"""OpenAI's chat completions and embeddings as they are documented, and the two servers that imitate them."""

import json
import zlib

KEY = "openai-key-0001"
MODELS = ("gpt-6-luna", "gpt-6.2-sol")
WIDTHS = {"text-embedding-3-small": 1536, "text-embedding-3-large": 3072}


def error(status, message, code=None):
    return status, {
        "error": {"message": message, "type": "invalid_request_error", "param": None, "code": code}
    }


def completion(answer, finish="stop", refusal=None, usage=(100, 20)):
    """A reply whose content is the answer: text as it is, anything else as JSON."""
    content = answer if answer is None or isinstance(answer, str) else json.dumps(answer)
    message = {"role": "assistant", "content": content, "refusal": refusal}
    counts = usage and dict(zip(("prompt_tokens", "completion_tokens"), usage, strict=True))
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish}], "usage": counts}


def subschemas(schema):
    yield schema
    parts = [
        *schema.get("properties", {}).values(),
        *schema.get("$defs", {}).values(),
        *schema.get("anyOf", ()),
    ]
    for part in [*parts, *([schema["items"]] if "items" in schema else [])]:
        yield from subschemas(part)


def check_references(schema):
    """A reference stands alone, and names a definition that was sent."""
    known = {f"#/$defs/{name}" for name in schema.get("$defs", ())}
    for part in subschemas(schema):
        assert "$ref" not in part or (part.keys() == {"$ref"} and part["$ref"] in known)


def thinking(answer, tokens=3000):
    """A `chat` whose model thinks first, within the answer's limit, and takes no temperature."""

    def chat(request):
        body = request.json
        if "temperature" in body:
            return error(400, "Unsupported value: 'temperature'", "unsupported_value")
        limit = body.get("max_tokens") or body["max_completion_tokens"]
        return completion(answer) if limit > tokens else completion("", "length")

    return chat


def ollama(answer, context=4096):
    """A `chat` that silently cuts a question over its context to half of that. A word is a token."""

    def chat(request):
        tokens = sum(len(one["content"].split()) for one in request.json["messages"])
        return completion(answer, usage=(tokens if tokens < context else context // 2 + 2, 20))

    return chat


def service(chat=None):
    """`chat(request)` gives the reply to a chat completion that keeps the contract."""

    def answer(request):
        if request.headers["Authorization"] != f"Bearer {KEY}":
            return error(401, "Incorrect API key provided", "invalid_api_key")
        if (request.method, request.path) == ("GET", "/models"):
            return 200, {"data": [{"id": name} for name in MODELS]}
        assert request.method == "POST"
        if request.path == "/embeddings":
            return embeddings(request.json)
        body = request.json
        assert request.path == "/chat/completions"
        assert body.keys() == {"model", "messages", "max_completion_tokens", "response_format"}
        if body["model"] not in MODELS:
            return error(404, f"The model {body['model']} does not exist", "model_not_found")
        schema = _schema(body)
        assert schema["type"] == "object" and body["response_format"]["json_schema"]["strict"] is True
        for part in subschemas(schema):
            assert not part.keys() & {"oneOf", "allOf", "not"}
            if part.get("type") == "object":
                assert part["additionalProperties"] is False
                assert sorted(part["required"]) == sorted(part["properties"])
        return chat(request)

    return answer


def local(chat, models=None):
    """A keyless server below /v1. Like Ollama it reads only `max_tokens`, and may know only some models."""

    def answer(request):
        assert (request.method, request.path) == ("POST", "/v1/chat/completions")
        assert request.json["max_tokens"] > 0 and _schema(request.json)
        if models and request.json["model"] not in models:
            return error(404, f"model '{request.json['model']}' not found")
        return chat(request)

    return answer


def _schema(body):
    assert all(one["role"] in ("system", "user") and one["content"] for one in body["messages"])
    form = body["response_format"]
    assert form.keys() == {"type", "json_schema"} and form["type"] == "json_schema"
    assert form["json_schema"]["name"]
    check_references(form["json_schema"]["schema"])
    return form["json_schema"]["schema"]


def embeddings(body):
    """Bags of words, in reverse order. Each byte counts as a token against the limits, as it may."""
    assert body.keys() <= {"model", "input", "dimensions", "encoding_format"}
    assert body["encoding_format"] == "float"
    if body["model"] not in WIDTHS:
        return error(404, f"The model {body['model']} does not exist", "model_not_found")
    sizes = [len(text.encode()) for text in body["input"]]
    assert 0 < len(sizes) <= 2048 and min(sizes) > 0 and max(sizes) <= 8192 and sum(sizes) <= 300_000
    width = body.get("dimensions", WIDTHS[body["model"]])
    assert width <= WIDTHS[body["model"]]
    data = [{"index": at, "embedding": _bag(text, width)} for at, text in enumerate(body["input"])]
    tokens = sum(len(text.split()) for text in body["input"])
    return 200, {"data": data[::-1], "usage": {"prompt_tokens": tokens, "total_tokens": tokens}}


def _bag(text, width):
    vector = [0.0] * width
    for word in text.lower().split():
        vector[zlib.crc32(word.encode()) % width] += 1
    return vector
