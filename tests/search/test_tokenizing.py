"""A model's quick start gives what the slow one gives."""

import json
import random
import time

import pytest

from vaultkit.disk import files
from vaultkit.search.tokenizing import LazyTokenizer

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
