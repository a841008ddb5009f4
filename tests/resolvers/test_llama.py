"""A real language model, served by llama.cpp. It is tiny, so only the shape of its answers is asserted."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from support import configure, until

from vaultkit.evidence.judging import judge
from vaultkit.evidence.language_judge import LanguageJudge
from vaultkit.evidence.source import Source

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))  # read before a test gets its own home
HUB = Path(os.environ.get("HF_HOME", CACHE / "huggingface")) / "hub"

# The model's own template has no tools, so the server would ignore them.
WITH_TOOLS = """\
{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or "" }}{% for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if tools %}<|im_start|>system
Tools: {% for tool in tools %}{{ tool.function.name }} {% endfor %}<|im_end|>
{% endif %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


def published(name):
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(MODEL, name, cache_dir=HUB))


def published_json(name):
    return json.loads(published(name).read_bytes())


def describe_network(writer, config):
    for add, key in [
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
        (writer.add_bos_token_id, "bos_token_id"),
        (writer.add_eos_token_id, "eos_token_id"),
    ]:
        add(config[key])


def describe_tokenizer(writer):
    from gguf import TokenType

    tokenizer = published_json("tokenizer.json")
    by_number = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = [TokenType.NORMAL] * len(by_number)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = TokenType.CONTROL
    pairs = (pair.split(" ") if isinstance(pair, str) else pair for pair in tokenizer["model"]["merges"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_number[number] for number in range(len(by_number))])
    writer.add_token_types(kinds)
    writer.add_token_merges(list(map(" ".join, pairs)))
    writer.add_chat_template(published_json("tokenizer_config.json")["chat_template"])


def interleaved(weights, head_size):
    """The published weights rotate a head's first half with its second; llama.cpp rotates neighbours."""
    half = head_size // 2
    heads = range(0, len(weights), head_size)
    return weights[[head + row + side for head in heads for row in range(half) for side in (0, half)]]


def convert(target):
    """Write the published model in llama.cpp's format."""
    import gguf
    import ml_dtypes  # noqa: F401 (numpy can then read bfloat16)
    from safetensors.numpy import load_file

    config = published_json("config.json")
    writer = gguf.GGUFWriter(target, "llama")
    describe_network(writer, config)
    describe_tokenizer(writer)
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in load_file(published("model.safetensors")).items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = interleaved(weights, config["hidden_size"] // config["num_attention_heads"])
        precision = "float16" if weights.ndim > 1 else "float32"
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weights.astype(precision))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture
def model():
    if not shutil.which("llama-server"):
        stop = pytest.fail if os.environ.get("VAULTKIT_TEST_LLAMA") else pytest.skip
        stop("no `llama-server` is on the PATH; .ci/run installs one")
    file = CACHE / "vaultkit-ci" / "smollm2-135m-instruct.gguf"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        convert(unfinished := file.with_suffix(f".{os.getpid()}"))
        unfinished.replace(file)
    return file


@pytest.fixture
def llama(model, tmp_path, request):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    url, log = f"http://127.0.0.1:{port}", tmp_path / "llama.log"
    command = ["llama-server", "--offline", "--model", model, "--host", "127.0.0.1", "--port", str(port)]
    command += ["--ctx-size", "2048", "--threads", "1", "--temp", "0", *getattr(request, "param", ())]

    def is_up():
        assert server.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health", trust_env=False).status_code == 200

    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            until(is_up, patience=300)
            yield f"{url}/v1"
        finally:
            server.kill()


@pytest.mark.downloads
def test_entities_are_extracted_by_a_real_model(vault_of, llama, monkeypatch):
    vault = vault_of({})
    configure(vault.root, services={"local": {"url": llama}}, models={"provider": "local"})
    monkeypatch.setattr(vault.resolvers.get("local_model"), "deadline_seconds", 900)  # other tests run too
    text = "Marie Curie worked with Pierre Curie in Paris."
    found = vault.resolvers.run("text_to_entities", {"text": text}, private=True)
    assert (found.path, found.confidence, found.cost) == ("fallback", 0.6, 0)
    assert json.loads(found.raw["choices"][0]["message"]["content"]).keys() == {"entities"}
    assert found.value, found.raw
    assert all(one["name"] in text and one["type"] for one in found.value)


@pytest.mark.downloads
def test_a_real_model_judges_a_private_claim(vault_of, llama, monkeypatch):
    vault, source = vault_of({}), Source("Two bowls cracked in the kiln.")
    configure(vault.root, services={"local": {"url": llama}}, models={"provider": "local"})
    monkeypatch.setattr(vault.resolvers.get("local_model"), "deadline_seconds", 900)
    model = LanguageJudge(vault.root, lambda: vault.resolvers)
    found = judge("Some pottery broke.", source, model=model, is_private=True)
    assert not found.is_provisional, found.reason
    assert found.quotes == (source.text,) or found.verdict in ("unchecked", "unsupported")


@pytest.mark.downloads
@pytest.mark.parametrize("llama", [["--jinja", "--chat-template", WITH_TOOLS]], indirect=True, ids=["tools"])
def test_the_server_compiles_the_schema_of_every_mcp_tool(vault_of, llama):
    import mcp

    from vaultkit.server.mcp import mcp_server
    from vaultkit.server.workers import Workers

    async def listed():
        async with mcp.Client(mcp_server(Workers(vault_of({}).root), str)) as client:
            return (await client.list_tools()).tools

    def offering(schemas):
        tools = [{"type": "function", "function": {"name": name, "parameters": one}} for name, one in schemas]
        request = {"messages": [{"role": "user", "content": "Fix my note."}], "max_tokens": 1, "tools": tools}
        return httpx.post(f"{llama}/chat/completions", json=request, trust_env=False, timeout=600)

    answer = offering((tool.name, tool.input_schema) for tool in asyncio.run(listed()))
    assert answer.status_code == 200, answer.text
    assert offering([("odd", {"type": "object", "properties": {"a": {"$ref": "#/no"}}})]).is_error  # it looks
