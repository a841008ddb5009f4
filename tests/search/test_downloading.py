"""A model's download, from a local server that answers as Hugging Face does."""

import pytest

from vaultkit.disk.progress import listening

constants = pytest.importorskip("huggingface_hub.constants")


def test_a_download_reports_its_megabytes_and_draws_no_bar_of_its_own(serve, tmp_path, monkeypatch, capfd):
    from vaultkit.search.downloading import download

    weights = bytes(3_000_000)
    server = serve(lambda request: (200, weights, {"ETag": '"abc"', "X-Repo-Commit": "0" * 40}))
    address = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setenv("TQDM_POSITION", "-1")  # with which the library draws as at a terminal
    told = []
    with listening(lambda task, *_: told.append(task)):
        assert download("owner/model", "model.onnx").read_bytes() == weights
    assert "Downloading owner/model: 3 of 3 MB" in told and capfd.readouterr().err == ""
