"""Chooses the model that judges claims, by the machine's config."""

import json
import os
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from vaultkit.config.entries import ConfigValue
from vaultkit.disk.machine import machine_section, model_name
from vaultkit.evidence.entailment_judge import DEFAULT_MODEL, EntailmentJudge
from vaultkit.evidence.judging import JudgeModel
from vaultkit.search.embedder import LIBRARIES

if TYPE_CHECKING:
    from vaultkit.resolvers.registry import ResolverRegistry

NO_MODEL, LANGUAGE_MODEL = "none", "language-model"
RUN_OVERRIDE = "VAULTKIT_EVIDENCE_MODEL"


def load_model(root: Path, resolvers: "Callable[[], ResolverRegistry] | None") -> JudgeModel | None:
    """Return the judge for a vault, if it has one. Without `resolvers`, no language model is asked."""
    setting = machine_section(root, "evidence").section(["model"])["model"]
    if override := os.environ.get(RUN_OVERRIDE, "").strip():
        setting = ConfigValue("the environment", RUN_OVERRIDE, yaml.compose(json.dumps(override)))
    name = model_name(setting, NO_MODEL, LANGUAGE_MODEL)
    if name == LANGUAGE_MODEL:
        from vaultkit.evidence.language_judge import LanguageJudge

        return LanguageJudge(root, resolvers)
    if name == NO_MODEL or not (name or all(map(find_spec, LIBRARIES))):
        return None
    return EntailmentJudge(name or DEFAULT_MODEL)
