"""A model's quick start gives what the slow one gives."""

import json
import random
import time

import pytest

from vaultkit.disk import files
from vaultkit.search.graph import encoder
from vaultkit.search.runtime import _graph
from vaultkit.search.tokenizing import LazyTokenizer
from vaultkit.search.weights import Weights

PIECES = [
    "▁",
    "▁t",
    "▁tea",
    "t",
    "e",
    "a",
    "ea",
    "te",
    "茶",
    "茶道",
    "▁茶",
    "fi",
    "f",
    "i",
    "<",
    "0",
    "x",
    ">",
]
WORDS = ["tea", "t", "ea", " ", "  ", "茶", "道", "ﬁ", "Ｔ", "☃", "☃☃", "\n", "<s>", "<0x41>", "x<", "<unk>"]


def describe(file, seed):
    chance, specials = random.Random(seed), ["<s>", "</s>", "<unk>"]
    vocab = [[piece, -chance.randint(1, 12)] for piece in chance.sample(PIECES, len(PIECES))]
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    rules = {
        "version": "1.0",
        "added_tokens": [
            {"id": at, "content": one, "special": True, **flags} for at, one in enumerate(specials)
        ],
        "normalizer": {"type": "NFKC"},
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True},
        "post_processor": {"type": "BertProcessing", "cls": ["<s>", 0], "sep": ["</s>", 1]},
        "model": {"type": "Unigram", "unk_id": 2, "vocab": [[one, 0] for one in specials] + vocab},
    }
    file.write_text(json.dumps(rules))
    time.sleep(0.02)  # past the file clock's tick


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "CLOCK_TICK_NS", 0)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "tokenizer.json"


def test_a_texts_own_pieces_give_the_ids_of_the_whole_vocabulary_also_after_that_changes(file):
    for seed in range(3):
        describe(file, seed)
        chance, whole = random.Random(seed), LazyTokenizer(file, 12).whole()
        for number in range(60):
            text = "".join(chance.choices(WORDS, k=chance.randrange(12)))
            quick = LazyTokenizer(file, 12)
            assert quick.ids(text) == list(whole.encode(text).ids), text
            assert quick._whole is None or "<" in text or not number  # the first one finds the cache outdated


def test_a_damaged_cache_only_costs_time(file):
    describe(file, 0)
    expected = LazyTokenizer(file, 12).ids("tea 茶道")
    [cache] = file.parent.glob("cache/**/*.model.sqlite")
    cache.write_bytes(b"damage" * 1000)
    assert [LazyTokenizer(file, 12).ids("tea 茶道") for _ in range(2)] == [expected] * 2


def test_a_cached_graph_follows_its_weights_and_settings_and_survives_damage(file):
    weights, config = file.with_name("model.safetensors"), {"model_type": "bert", "num_hidden_layers": 0}
    tensor = {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}
    header = json.dumps({f"embeddings.LayerNorm.{part}": tensor for part in ("weight", "bias")}).encode()
    for values, epsilon in [(b"12345678", 0.1), (b"12345678", 0.2), (b"87654321", 0.2)]:
        if epsilon == 0.1 or values != b"12345678":
            weights.write_bytes(len(header).to_bytes(8, "little") + header + values)
            time.sleep(0.02)
        config |= {"hidden_size": 2, "layer_norm_eps": epsilon}
        assert _graph(weights, config) == _graph(weights, config) == encoder(Weights(weights), config)
    [cache] = file.parent.glob("cache/**/*.model.sqlite")
    assert values in cache.read_bytes()
    cache.write_bytes(cache.read_bytes().replace(values, b"damaged!"))
    assert _graph(weights, config) == encoder(Weights(weights), config)
