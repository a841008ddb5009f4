"""An embedding model in the layout of sentence-transformers, run on this machine's processor."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

# Its official builds report to Microsoft unless this is set before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from vaultkit.errors import VaultError
from vaultkit.search.graph import Floats, Weights, embedded, encoder
from vaultkit.search.pooling import Pooling

MAX_TOKENS = 256
SAFETENSORS = "model.safetensors"
WEIGHTS = (SAFETENSORS, "onnx/model.onnx", "model.onnx")
ARCHITECTURES = ("bert", "roberta", "xlm-roberta")  # those that can be built from safetensors
SETTINGS = ("config.json", "1_Pooling/config.json", "config_sentence_transformers.json")

_OTHERWISE = "or name another model or a folder under `search: model:` in the machine's config"


class Model:
    """A local embedding model. It embeds one text at a time, so no vector depends on padding or a batch."""

    def __init__(self, name: str) -> None:
        self._folder = folder = Path(name) if Path(name).is_absolute() else _fetched(name)
        with self._explained():
            self._config, pooling, extra = (_json(folder / file) for file in SETTINGS)
            self._pooling = Pooling.of(pooling)
            self._prompts: dict[str, str] = extra.get("prompts") or {}
            if not (file := _weights_in(folder)) or not (folder / "tokenizer.json").is_file():
                raise ValueError("it needs tokenizer.json, and model.onnx or a BERT-like model.safetensors")
            self._weights = Weights(file) if file.name == SAFETENSORS else None
            self._session = _session(encoder(self._weights, self._config) if self._weights else str(file))
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            self.identity = _identity(file, [self._pooling.fingerprint, self._prompts])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # onnxruntime's errors have no other base
            raise VaultError(
                f"cannot run the model in {self._folder}: {error}. Fetch its files again, {_OTHERWISE}"
            ) from None

    def embed(self, text: str, *, query: bool = False) -> bytes:
        prompt = self._prompts.get("query" if query else "document", "")
        valid = (prompt + text).encode(errors="replace").decode()
        with self._explained():
            states = self._states(self._tokenizer.encode(valid).ids or [0])
        skipped = 0
        if prompt and not self._pooling.include_prompt:  # alone, it ends in a separator token
            skipped = min(len(self._tokenizer.encode(prompt).ids), len(states)) - 1
        vector = self._pooling.vector(states, skipped)
        return bytes((vector / (np.linalg.norm(vector) or 1)).astype(np.float32).tobytes())

    def _states(self, ids: list[int]) -> Floats:
        given: dict[str, Any]
        if self._weights:
            given = {"embedded": embedded(self._weights, self._config, ids)}
        else:
            row = np.array([ids], np.int64)
            known = {"input_ids": row, "attention_mask": row * 0 + 1, "token_type_ids": row * 0}
            given = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
        states: Floats = np.atleast_2d(self._session.run(None, given)[0][0])
        return states


def _json(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file.is_file() else {}


def _usable(folder: Path) -> tuple[str, ...]:
    buildable = _json(folder / "config.json").get("model_type") in ARCHITECTURES
    return WEIGHTS if buildable else WEIGHTS[1:]


def _weights_in(folder: Path) -> Path | None:
    return next((folder / name for name in _usable(folder) if (folder / name).is_file()), None)


def _identity(weights: Path, settings: object) -> str:
    """Return a fingerprint of a model from samples of its weights, independent of its location."""
    size = weights.stat().st_size
    digest = hashlib.sha256(repr((size, settings, MAX_TOKENS)).encode())
    with weights.open("rb") as file:
        for offset in range(0, size, size // 64 + 1):
            file.seek(offset)
            digest.update(file.read(4096))
    return digest.hexdigest()


def _session(model: bytes | str) -> Any:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # failures arrive as exceptions
    options.intra_op_num_threads = 1  # texts run side by side, which wastes less than splitting one
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _fetched(name: str) -> Path:
    """Return a model's folder in the Hugging Face cache. The network is used only if it is missing."""
    import huggingface_hub as hub

    with suppress(OSError, ValueError):
        if isinstance(last := hub.try_to_load_from_cache(name, "tokenizer.json"), str):
            folder = Path(last).parent
            if _weights_in(folder):
                return folder
    try:
        offered = hub.list_repo_files(name)
        folder = Path(hub.hf_hub_download(name, "config.json")).parent
        weights = [file for file in _usable(folder) if file in offered][:1]
        for file in [*SETTINGS, *weights, "tokenizer.json"]:  # the last shows that all are there
            if file in offered:
                hub.hf_hub_download(name, file)
    except Exception as error:  # those of its HTTP client come through too
        raise VaultError(
            f"cannot download the model {name} ({type(error).__name__}). Check its name and the network, "
            f"{_OTHERWISE}. Keyword search needs no model"
        ) from None
    return folder
