"""Both forms of sentence-transformers' pooling config."""

import numpy as np
import pytest

from vaultkit.search.pooling import Pooling

STATES = np.array([[1, 8], [2, 0], [3, 4], [6, 0]], np.float32)


@pytest.mark.parametrize(
    "mode, flag, vector",
    [
        ("cls", "cls_token", [1, 8]),
        ("max", "max_tokens", [6, 8]),
        ("mean", "mean_tokens", [3, 3]),
        ("mean_sqrt_len_tokens", "mean_sqrt_len_tokens", [6, 6]),
        ("weightedmean", "weightedmean_tokens", [3.8, 2]),
        ("lasttoken", "lasttoken", [6, 0]),
    ],
)
def test_a_mode_is_read_by_its_name_or_its_flag(mode, flag, vector):
    named = Pooling.of({"pooling_mode": mode, "pooling_mode_mean_tokens": True})
    assert named == Pooling.of({"pooling_mode_cls_token": False, f"pooling_mode_{flag}": True})
    assert named.vector(STATES) == pytest.approx(vector)
    assert (named.fingerprint == Pooling.of({}).fingerprint) == (mode == "mean")


def test_modes_are_concatenated_and_a_prompt_can_be_left_out():
    pooling = Pooling.of({"pooling_mode": ["max", "mean"], "include_prompt": False})
    assert pooling.vector(STATES, skipped=2) == pytest.approx([6, 4, 4.5, 2])


def test_an_unknown_mode_is_not_taken_for_the_mean():
    with pytest.raises(ValueError, match="pooling_mode is 'median'"):
        Pooling.of({"pooling_mode": "median"})
