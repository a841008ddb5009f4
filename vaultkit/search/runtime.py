"""Downloads a transformer model and runs it on ONNX Runtime. Embeddings and entailment both build on it."""

import json
import os
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

# Its official builds report to Microsoft unless this is set before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime

from vaultkit.errors import VaultError
from vaultkit.search.model_cache import derived_from, downloaded
from vaultkit.search.tokenizing import LazyTokenizer
from vaultkit.search.weights import Floats, Weights, inputs

SAFETENSORS = "model.safetensors"
WEIGHTS = (SAFETENSORS, "onnx/model.onnx", "model.onnx")
LARGEST_CACHED_GRAPH = 100_000_000  # bytes

_SCHEMA = "CREATE TABLE IF NOT EXISTS graphs (checksum INTEGER PRIMARY KEY, graph BLOB);"


class ModelKind(NamedTuple):
    """What one use of models needs of them."""

    architectures: Collection[str]  # those that can be built from safetensors
    settings: tuple[str, ...]  # files to download besides the weights and the tokenizer
    max_tokens: int
    needs: str  # its weights, in words
    otherwise: str  # the advice that ends an error


class Transformer:
    """A model's tokenizer and network, from the full path of its folder or its name on Hugging Face."""

    def __init__(self, name: str, kind: ModelKind) -> None:
        self._kind = kind
        self.folder = folder = Path(name) if Path(name).is_absolute() else _fetched(name, kind)
        with self.explained():
            self.config = read_json(folder / "config.json")
            if not (file := _weights_in(folder, kind)) or not (folder / "tokenizer.json").is_file():
                raise ValueError(f"it needs tokenizer.json, and {kind.needs}")
            is_built = file.name == SAFETENSORS
            # The file is mapped twice, so that the pages read for the graph leave memory again.
            self._session = _session(_graph(file, self.config) if is_built else str(file))
            self.file, self.weights = file, Weights(file) if is_built else None
            self.tokenizer = LazyTokenizer(folder / "tokenizer.json", kind.max_tokens)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn any failure into a VaultError that names the model's folder."""
        try:
            yield
        except Exception as error:  # onnxruntime's errors have no other base
            raise VaultError(
                f"cannot run the model in {self.folder}: {error}. "
                f"Fetch its files again, {self._kind.otherwise}"
            ) from None

    def run(self, ids: list[int]) -> Floats:
        """Return the network's first output for one text, which for an encoder has a row for each token."""
        given: dict[str, Any]
        if self.weights:
            given = inputs(self.weights, self.config, ids)
        else:
            row = np.array([ids], np.int64)
            known = {"input_ids": row, "attention_mask": row * 0 + 1, "token_type_ids": row * 0}
            given = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
        states: Floats = np.atleast_2d(self._session.run(None, given)[0][0])
        return states


def read_json(file: Path) -> dict[str, Any]:
    """Return the settings in a file, which may be missing."""
    return dict(json.loads(file.read_bytes())) if file.is_file() else {}


def _usable(folder: Path, kind: ModelKind) -> tuple[str, ...]:
    buildable = read_json(folder / "config.json").get("model_type") in kind.architectures
    return WEIGHTS if buildable else WEIGHTS[1:]


def _weights_in(folder: Path, kind: ModelKind) -> Path | None:
    return next((folder / name for name in _usable(folder, kind) if (folder / name).is_file()), None)


def _graph(file: Path, config: dict[str, Any]) -> bytes:
    """Return the ONNX graph of some weights. It is cached, since its builder takes long to import."""
    cache = partial(derived_from, file, _SCHEMA, ["search/graph.py", "search/weights.py"], config)
    with suppress(VaultError), cache() as db:
        for checksum, graph in db.execute("SELECT * FROM graphs"):
            if zlib.crc32(graph) == checksum:
                return bytes(graph)
    from vaultkit.search.graph import encoder

    built = encoder(Weights(file), config)
    if len(built) <= LARGEST_CACHED_GRAPH:
        with suppress(VaultError), cache() as db:
            db.execute("REPLACE INTO graphs VALUES (?, ?)", [zlib.crc32(built), built])
    return built


def _session(model: bytes | str) -> Any:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # failures arrive as exceptions
    options.intra_op_num_threads = 1  # texts run side by side, which wastes less than splitting one
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _fetched(name: str, kind: ModelKind) -> Path:
    """Return a model's folder in the Hugging Face cache. The network is used only if it is missing."""
    with suppress(OSError, ValueError):
        if (folder := downloaded(name)) and _weights_in(folder, kind):
            return folder
    from huggingface_hub import list_repo_files

    from vaultkit.search.downloading import download

    try:
        offered = list_repo_files(name)
        folder = download(name, "config.json").parent
        weights = [file for file in _usable(folder, kind) if file in offered][:1]
        for file in [*kind.settings, *weights, "tokenizer.json"]:  # the last shows that all are there
            if file in offered:
                download(name, file)
    except Exception as error:  # those of its HTTP client come through too
        raise VaultError(
            f"cannot download the model {name} ({type(error).__name__}). Check its name and the network, "
            f"{kind.otherwise}"
        ) from None
    return folder
