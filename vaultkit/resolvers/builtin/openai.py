"""The OpenAI backend, shared by its language model, embedding and transcription resolvers."""

from vaultkit.resolvers.contract import Backend, Resolver, Trouble
from vaultkit.resolvers.network.http import Reply

OPENAI = Backend(
    "openai",
    "https://api.openai.com/v1",
    "OPENAI_API_KEY",
    prices={"transcription_minute": 0.0045},
    options={
        "transcription_model": "gpt-transcribe",
        "embedding_model": "text-embedding-3-small",
        "token_prices": "",
    },
)


class OpenAiResolver(Resolver):
    """Base class of the resolvers that call OpenAI."""

    backend = OPENAI
    cost = "paid"

    def trouble(self, reply: Reply) -> Trouble:
        """Treat a 429 for exhausted credit as a bad key, since waiting does not help."""
        is_spent = reply.status == 429 and b"insufficient_quota" in reply.body
        return "key" if is_spent else super().trouble(reply)
