"""One test runs the default model. The others run a tiny one, whose vectors are bags of words."""

import json
import os
import subprocess
import sys
from datetime import date
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import durable, page, vault, write

from vaultkit import Vault, VaultError
from vaultkit.disk.progress import listening
from vaultkit.search import finder
from vaultkit.search.retrieval import retrieve
from vaultkit.search.vectors import BATCH

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
MODELS = os.environ.get("HF_HOME", str(CACHE / "huggingface"))  # read before a test gets its own home
WORDS = ["[UNK]", "tea", "bowl", "kiln", "fire", "moss", "stone", "glaze", "clay"]
WIDTH = 32
GARDEN = {"a.md": "tea bowl", "b.md": "kiln fire", "c.md": "moss stone"}


def tiny_model(folder, seed=0):
    table = np.random.default_rng(seed).normal(size=(len(WORDS), WIDTH)).astype("<f4")
    table[0] = 0
    tensors = {
        "word_embeddings.weight": table,
        "position_embeddings.weight": np.zeros((512, WIDTH), "<f4"),
        "token_type_embeddings.weight": np.zeros((1, WIDTH), "<f4"),
        "LayerNorm.weight": np.ones(WIDTH, "<f4"),
        "LayerNorm.bias": np.full(WIDTH, 0.01, "<f4"),
    }
    header, data = {}, b""
    for name, tensor in tensors.items():
        offsets = [len(data), len(data := data + tensor.tobytes())]
        header[f"embeddings.{name}"] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": offsets}
    head = json.dumps(header).encode().ljust(1024)
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    config = {"model_type": "bert", "hidden_size": WIDTH, "num_hidden_layers": 0, "layer_norm_eps": 1e-5}
    files = {"tokenizer.json": json.dumps(tokenizer), "config.json": json.dumps(config)}
    write(folder, files | {"model.safetensors": len(head).to_bytes(8, "little") + head + data})
    return table


def choose(machine, root, model):
    config = {"vaults": {str(root): {"search": {"model": str(model)}}}}
    write(machine, {"config/vaultkit/config.yaml": json.dumps(config)})


@pytest.fixture
def with_model(vault_of, machine):
    def opened(files):
        tiny_model(machine / "model")
        found = vault_of(files)
        choose(machine, found.root, machine / "model")
        return found

    return opened


def paths(opened, query, mode="deep", **options):
    return [hit.path for hit in opened.search(query, mode=mode, **options)]


@pytest.mark.downloads
def test_the_default_model_finds_a_page_in_another_language(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", MODELS)
    files = {
        "a.md": "割れた茶碗を漆と金で修理する。",
        "b.md": "Der Zug nach Berlin fährt um acht Uhr ab.",
        "c.md": "Moss grows on the stones of the garden path.",
    }
    write(tmp_path, files)
    assert json.loads(vault(tmp_path, "index", "--vectors", "--json").stdout)["embedded"] == 6
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    for mode, query, path in [
        ("vector", "mending broken pottery", "a.md"),
        ("deep", "電車の出発時刻", "b.md"),
    ]:
        hit = json.loads(vault(tmp_path, "search", query, "--mode", mode, "--json").stdout)["results"][0]
        assert (hit["path"], hit["snippet"]) == (path, files[path])


def test_only_changed_sections_are_embedded_again(with_model):
    opened = with_model(GARDEN | {"d.md": "# D\n\n## One\n\nclay\n\n## Two\n\nclay\n"})
    assert opened.index(vectors=True).embedded == 9
    write(opened.root, {"d.md": "# D\n\n## One\n\nclay\n\n## Two\n\nglaze\n"})
    assert opened.index(vectors=True).embedded == 1
    (opened.root / "d.md").rename(opened.root / "e.md")
    opened.index(rebuild=True)
    assert opened.index(vectors=True).embedded == 0
    assert opened.search("glaze", mode="vector")[0][4:6] == ("glaze", 9)
    assert opened.index(vectors=True, rebuild=True).embedded == 9


@pytest.mark.parametrize("mode", ["vector", "deep"])
def test_a_search_embeds_what_is_new_and_keeps_to_its_scope(with_model, mode):
    opened = with_model(GARDEN)
    assert paths(opened, "kiln", mode)[0] == "b.md"
    write(opened.root, {"b.md": "tea", "private/d.md": "kiln", "e.md": durable("kiln", status="archived")})
    found = paths(opened, "kiln", mode)
    assert (found[0], found[-1]) == ("private/d.md", "e.md")
    assert "private/d.md" not in paths(opened, "kiln", mode, agent="scout")
    assert paths(opened, "kiln", mode, type="concept") == ["e.md"]
    assert paths(opened, '"tea" -bowl', mode) == ["b.md"]
    assert opened.search(" ", mode=mode).notes == ["the query has no word to search for"]


def test_an_empty_vault_has_no_results(with_model):
    assert paths(with_model({}), "tea") == []


def test_an_interrupted_run_resumes(with_model):
    def interrupt(task, done, total):
        if task.startswith("Embedding"):
            raise KeyboardInterrupt

    opened = with_model({f"{number}.md": "tea" for number in range(BATCH)})
    with pytest.raises(KeyboardInterrupt), listening(interrupt):
        opened.index(vectors=True)
    with Vault.open(opened.root) as again:
        assert again.index(vectors=True).embedded == BATCH


@pytest.mark.parametrize("change", ["damage", "another model"])
def test_vectors_that_cannot_be_used_are_made_again(with_model, machine, change):
    opened = with_model(GARDEN)
    opened.index(vectors=True)
    opened.close()
    if change == "damage":
        for file in machine.rglob("*.sqlite"):
            file.write_bytes(b"x" * 9000)
    else:
        tiny_model(machine / "model", seed=1)
    with Vault.open(opened.root) as again:
        assert again.index(vectors=True).embedded == 6
        assert paths(again, "moss", "vector")[0] == "c.md"


def test_a_folder_may_hold_an_onnx_model(with_model, machine):
    opened = with_model(GARDEN)
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 17]> bag (int64[1, n] input_ids, int64[1, n] attention_mask)'
        f" => (float[1, n, {WIDTH}] states) {{ states = Gather(table, input_ids) }}"
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(tiny_model(machine / "model"), "table"))
    (machine / "model/model.safetensors").unlink()
    write(machine, {"model/onnx/model.onnx": model.SerializeToString()})
    assert paths(opened, "fire", "vector")[0] == "b.md"


def test_deep_search_finds_a_name_that_the_model_does_not_know(with_model):
    assert paths(with_model(GARDEN | {"d.md": "tea clay, batch E4512"}), "E4512")[0] == "d.md"


@pytest.mark.parametrize(
    "teacher",
    [{"Chanoyu.md": page("fire", aliases="[sado]")}, {"Chanoyu.md": "fire", "x.md": "[[Chanoyu|sado]]"}],
    ids=["alias", "label"],
)
def test_deep_search_knows_what_else_the_vault_calls_a_thing(with_model, teacher):
    others = {f"{number}.md": f"clay word{number}" for number in range(9)}
    opened = with_model(others | teacher | {"z.md": "clay chanoyu"})
    assert "z.md" not in paths(opened, "sado", "keyword")
    assert "z.md" in paths(opened, "sado")[: len(teacher) + 1]


def test_deep_search_lifts_what_the_best_pages_link_to(with_model):
    best = {"1.md": "kiln [[z|1]]", "2.md": "kiln fire", "3.md": "kiln clay"}
    found = paths(with_model(best | {"y.md": "moss", "z.md": "moss"}), "kiln")
    assert found[3:] == ["z.md", "y.md"]


def test_near_copies_do_not_fill_the_list(with_model):
    text = "tea bowl " + " ".join(f"word{number}" for number in range(40))
    opened = with_model({f"copy{n}.md": f"{text} {n}" for n in range(5)} | {"other.md": "tea bowl clay"})
    assert "other.md" not in paths(opened, "tea bowl", "vector", limit=2)
    assert "other.md" in paths(opened, "tea bowl", limit=2)


def test_a_half_life_prefers_the_recent(with_model):
    old, new = page("tea bowl", updated="2001-01-01"), page("bowl, tea and clay", updated=date.today())
    opened = with_model(GARDEN | {"a.md": old, "new.md": new})
    assert paths(opened, "tea bowl")[0] == "a.md"
    assert paths(opened, "tea bowl", half_life=30)[:2] == ["new.md", "a.md"]


def test_a_missing_or_broken_model_is_explained(with_model, machine, monkeypatch):
    opened = with_model(GARDEN)
    write(machine, {"model/model.safetensors": "version https://git-lfs"})
    with pytest.raises(VaultError, match=r"cannot run the model in .*Fetch its files again"):
        opened.search("tea", mode="vector")
    choose(machine, opened.root, machine / "nowhere")
    with pytest.raises(VaultError, match=r"search\.model should be .* a folder that exists"):
        opened.search("tea", mode="vector")
    choose(machine, opened.root, "owner/model")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = vault(opened.root, "search", "tea", "--mode", "deep")
    assert done.returncode == 2 and "cannot download the model owner/model" in done.stderr


def test_without_the_extra_the_message_says_what_to_install(tmp_path):
    program = "import sys; sys.modules['onnxruntime'] = None; from vaultkit.cli import main; main()"
    command = [sys.executable, "-c", program, "-C", tmp_path, "index", "--vectors"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and "pip install 'vaultkit-md[vectors]'" in done.stderr


def test_a_question_uses_vectors_only_if_they_are_at_hand(with_model, machine, monkeypatch):
    opened = with_model(GARDEN)

    def cosine():
        return retrieve(opened._wiring.finder, opened._manager.storage.disk(), "kiln fire").passages[0].cosine

    choose(machine, opened.root, "nobody/not-downloaded")
    assert cosine() is None
    choose(machine, opened.root, machine / "model")
    assert cosine() > 0.9
    monkeypatch.setattr(finder, "MOST_TO_EMBED", 3)
    write(opened.root, {"d.md": "glaze", "e.md": "clay"})
    assert cosine() is None
    opened.index(vectors=True)
    assert cosine() > 0.9
