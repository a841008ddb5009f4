"""The interface of embedding models, a hosted implementation, and the loader of local ones."""

import math
from array import array
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from vaultkit.disk.machine import HOSTED_EMBEDDING
from vaultkit.errors import VaultError
from vaultkit.search.model_cache import downloaded

DEFAULT_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
LIBRARIES = ("huggingface_hub", "numpy", "onnx", "onnxruntime", "tokenizers")


class Embedder(Protocol):
    """A model that turns text into a vector."""

    identity: str  # vectors of different identities cannot be compared

    def embed(self, text: str, *, query: bool = False) -> bytes:
        """Return a unit vector of float32. This is thread-safe."""


class HostedEmbedder:
    """A hosted embedding model. It gets texts in batches, and never a private page."""

    WIDTH = 512
    MAX_BYTES = 4096  # of one text

    def __init__(self, identity: str, ask: Callable[[list[str], int], Sequence[Sequence[float]]]) -> None:
        """`ask` gives a vector of the given width for each text."""
        if not find_spec("numpy"):
            raise VaultError(
                "searching by meaning needs numpy: run `pip install numpy`, or search by keyword"
            )
        self.identity, self._ask = f"{identity} {self.WIDTH}", ask

    def embed(self, text: str, *, query: bool = False) -> bytes:
        return self.embed_all([text])[0]

    def embed_all(self, texts: Sequence[str]) -> list[bytes]:
        """Embed a batch. An empty text gets the zero vector, and is not sent."""
        cut = [text.encode(errors="replace")[: self.MAX_BYTES].decode(errors="ignore") for text in texts]
        sent = list(dict.fromkeys(filter(str.strip, cut)))
        found = dict(zip(sent, self._ask(sent, self.WIDTH) if sent else (), strict=True))
        return [_unit(found.get(text, [0] * self.WIDTH)) for text in cut]


def _unit(vector: Sequence[float]) -> bytes:
    length = math.hypot(*vector) or 1
    return array("f", [part / length for part in vector]).tobytes()


def is_installed(name: str | None) -> bool:
    """Whether a model is a local one that can be loaded without a download."""
    if name == HOSTED_EMBEDDING or not all(map(find_spec, LIBRARIES)):
        return False
    return Path(name or "").is_absolute() or bool(downloaded(name or DEFAULT_MODEL))


def load_model(name: str | None) -> Embedder:
    """Load a local model, given the full path of its folder or its name on Hugging Face."""
    if not all(map(find_spec, LIBRARIES)):
        raise VaultError(
            "searching by meaning needs an extra: run `pip install 'vaultkit-md[vectors]'`, "
            "or search by keyword"
        )
    from vaultkit.search.model import Model

    return Model(name or DEFAULT_MODEL)
