"""How a sentence-transformers model turns its tokens' vectors into the text's vector."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from vaultkit.search.weights import Floats

# Each mode's flag in the older form of the config, and its function of the vectors and their positions.
_MODES: Mapping[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "cls": ("cls_token", lambda states, _: states[0]),
    "max": ("max_tokens", lambda states, _: states.max(axis=0)),
    "mean": ("mean_tokens", lambda states, _: states.mean(axis=0)),
    "mean_sqrt_len_tokens": (
        "mean_sqrt_len_tokens",
        lambda states, _: states.sum(axis=0) / len(states) ** 0.5,
    ),
    "weightedmean": ("weightedmean_tokens", lambda states, places: np.average(states, 0, places)),
    "lasttoken": ("lasttoken", lambda states, _: states[-1]),
}


class Pooling(NamedTuple):
    """The settings in a model's `1_Pooling/config.json`. The vectors of several modes are concatenated."""

    modes: tuple[str, ...]
    include_prompt: bool = True

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "Pooling":
        """Read `pooling_mode`, or else the older flags. Raise ValueError for an unknown mode."""
        flagged = [mode for mode, (flag, _) in _MODES.items() if config.get(f"pooling_mode_{flag}")]
        named = config.get("pooling_mode") or flagged or "mean"
        modes = (named,) if isinstance(named, str) else tuple(named)
        if not set(modes) <= _MODES.keys():
            raise ValueError(f"its pooling_mode is {named!r}, and only {', '.join(_MODES)} are known")
        return cls(modes, bool(config.get("include_prompt", True)))

    @property
    def fingerprint(self) -> object:
        """Its part in a model's identity, under which vectors are stored. The two usual ones are a flag."""
        return {Pooling(("mean",)): False, Pooling(("cls",)): True}.get(self, tuple(self))

    def vector(self, states: Floats, skipped: int = 0) -> Floats:
        """Pool a text's token vectors, without the first `skipped`."""
        places = np.arange(skipped, len(states)) + 1
        return np.concatenate([_MODES[mode][1](states[skipped:], places) for mode in self.modes])
