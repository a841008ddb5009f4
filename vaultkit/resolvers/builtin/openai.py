"""OpenAI's one account, which its models, embeddings and transcription share."""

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
    backend = OPENAI
    cost = "paid"

    def trouble(self, reply: Reply) -> Trouble:
        """An account without credit also answers 429, and no wait mends that."""
        is_spent = reply.status == 429 and b"insufficient_quota" in reply.body
        return "key" if is_spent else super().trouble(reply)
