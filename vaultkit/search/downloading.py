"""Downloads a file of a model from Hugging Face, with our progress line in place of the library's bars."""

from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from huggingface_hub.utils.tqdm import tqdm

from vaultkit.disk.progress import message_reporter, report_progress

MEGABYTE = 1_000_000


def download(model: str, file: str) -> Path:
    """Return a file's place in the Hugging Face cache, after fetching it if need be."""
    task, report = f"Downloading {model}", message_reporter()  # the library may count in another thread
    bars: list[tqdm] = []  # some transfers have two: one for the bytes received, and one for those written

    class Counter(tqdm):
        def __init__(self, **settings: Any) -> None:
            super().__init__(**settings | {"disable": True})  # type: ignore[no-untyped-call]
            bars.append(self)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if (total := bars[0].total or 0) > MEGABYTE:
                done = min(max(bar.n for bar in bars), total)
                report(f"{task}: {done / MEGABYTE:,.0f} of {total / MEGABYTE:,.0f} MB")

    report_progress(task)
    found = hf_hub_download(model, file, tqdm_class=Counter)
    report_progress(task, 1, 1)
    return Path(found)
