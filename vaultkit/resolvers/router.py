"""Choose a language model for a question, among the three sizes that the machine's config names."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from vaultkit.disk.machine import machine_section
from vaultkit.resolvers.contract import Question

SIZES = ("small", "middle", "large")
PROVIDERS = ("anthropic", "openai", "local")
RUN_OVERRIDE = "VAULTKIT_MODEL"

LONG_TEXT = 12_000  # characters
LONG_ANSWER = 2_000  # tokens
INTRICATE_SCHEMA = 2_000  # characters

_EFFORT = {"classify": 0, "extract": 0, "summarize": 1, "judge": 1, "write": 2}


class Models(NamedTuple):
    """The configured provider and its model names."""

    provider: str
    names: Mapping[str, str]  # by size; the provider has its own for the rest

    @property
    def resolver(self) -> str:
        return f"{self.provider}_model"

    def name(self, size: str) -> str:
        """Return the model for a size. A local server has no defaults, so it uses the nearest size."""
        if self.provider == "local" and self.names:
            at = SIZES.index(size)
            return self.names[min(self.names, key=lambda own: abs(SIZES.index(own) - at))]
        return self.names.get(size, size)


def load_models(root: Path) -> Models | None:
    entry = machine_section(root, "models")
    if not (given := entry.section(["provider", *SIZES])):
        return None
    if "provider" not in given:
        entry.fail(f"should have a provider: one of {', '.join(PROVIDERS)}")
    names = {size: given[size].text() for size in SIZES if size in given}
    return Models(given["provider"].choice(PROVIDERS), names)


def route(question: Question) -> str:
    """Return the model size for a question's task, one larger if the question is long or complex."""
    is_hard = (
        len(question.instructions) + len(question.text) > LONG_TEXT
        or (question.max_tokens or 0) > LONG_ANSWER
        or len(json.dumps(question.schema)) > INTRICATE_SCHEMA
    )
    return SIZES[min(_EFFORT.get(question.task.lower(), 1) + is_hard, len(SIZES) - 1)]


def override() -> str:
    """Return the model that the environment sets for this run, if any."""
    return os.environ.get(RUN_OVERRIDE, "").strip()


def choose(question: Question, models: Models) -> str:
    """Return a model's name, or a size if none is configured. The question's choice overrides the run's."""
    wanted = (question.model or "").strip() or override() or route(question)
    return models.name(wanted.lower()) if wanted.lower() in SIZES else wanted
