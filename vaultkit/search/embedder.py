"""What search needs from outside: a model, and someone to tell of long work."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Protocol, TypeAlias

from vaultkit.errors import VaultError

DEFAULT_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
LIBRARIES = ("huggingface_hub", "numpy", "onnx", "onnxruntime", "tokenizers")

Progress: TypeAlias = Callable[[str, int, int], None]  # what is being done, how much of it is, and the total


class Embedder(Protocol):
    identity: str  # vectors of different identities cannot be compared

    def embed(self, text: str, *, query: bool = False) -> bytes:
        """A unit vector of float32. Several threads may ask at once."""


def load_model(name: str | None) -> Embedder:
    """The model in a folder given by its full path, or of this name on the hub."""
    if not all(map(find_spec, LIBRARIES)):
        raise VaultError(
            "searching by meaning needs an extra: run `pip install 'vaultkit-md[vectors]'`, "
            "or search by keyword"
        )
    from vaultkit.search.model import Model

    return Model(name or DEFAULT_MODEL)
