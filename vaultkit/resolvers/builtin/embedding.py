"""The resolver for OpenAI's text embeddings."""

from vaultkit.resolvers.builtin.openai import OpenAiResolver
from vaultkit.resolvers.builtin.tokens import most_tokens, price_of, tokens_used
from vaultkit.resolvers.contract import Answer, Call, Service
from vaultkit.resolvers.errors import ResolverError
from vaultkit.schema import WORDS, Json, listing, record

MAX_TEXTS = 128  # whose longest vectors still fit into one reply
MAX_TEXT_BYTES = 8192  # so no text can have more tokens than the service takes
MAX_REQUEST_BYTES = 300_000


class OpenAiEmbedding(OpenAiResolver):
    id = "openai_embedding"
    description = "A vector for each text, in their order"
    input_schema = record(
        {"texts": listing(WORDS, minItems=1, maxItems=MAX_TEXTS)},
        {"model": WORDS, "dimensions": {"type": "integer", "minimum": 1}},
    )
    output_schema = listing({"type": "array", "minItems": 1})  # `resolve` checks the numbers, far faster
    examples = ({"texts": ["a plain tea bowl", "a kiln on a hillside"], "dimensions": 8},)
    deadline_seconds = 60
    health = "/models"

    def worst_case(self, request: Json, service: Service) -> float:
        sizes = list(map(most_tokens, request["texts"]))
        if max(sizes) > MAX_TEXT_BYTES or sum(sizes) > MAX_REQUEST_BYTES:
            limits = f"{MAX_TEXT_BYTES:,} bytes, and all of them {MAX_REQUEST_BYTES:,}"
            raise ResolverError(f"{self.id}: a text may have {limits}; split them up")
        return price_of(_model(request, service), service).of(sum(sizes))

    def resolve(self, request: Json, call: Call) -> Answer:
        texts, model = request["texts"], _model(request, call.service)
        size = {"dimensions": int(request["dimensions"])} if "dimensions" in request else {}
        body = {"model": model, "input": texts, "encoding_format": "float", **size}
        reply = call.request("POST", "/embeddings", json=body).json()
        if used := tokens_used(reply, "total_tokens"):
            call.charge(price_of(model, call.service).of(*used))
        found = {item["index"]: item["embedding"] for item in reply["data"]}
        if sorted(found) != list(range(len(texts))):
            raise ResolverError("the reply lacks a vector for one of the texts")
        vectors = [found[at] for at in range(len(texts))]
        width = size.get("dimensions", len(vectors[0]))
        if any(len(vector) != width or not set(map(type, vector)) <= {int, float} for vector in vectors):
            raise ResolverError(f"the reply's vectors are not all of {width} numbers")
        # Vectors are large, so the raw reply doesn't repeat them, and whoever asks for many keeps them.
        raw = {key: value for key, value in reply.items() if key != "data"}
        return Answer(vectors, source=f"openai/{model}", raw=raw, cacheable=len(texts) == 1)


def _model(request: Json, service: Service) -> str:
    return str(request.get("model", service.options["embedding_model"]))


RESOLVERS = (OpenAiEmbedding(),)
