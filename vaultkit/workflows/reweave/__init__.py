"""Reweave: rank the links that a vault lacks, offer them, and make them."""

from vaultkit.workflows.reweave.reviewing import carry_out_link_ticks, list_for_review
from vaultkit.workflows.reweave.suggesting import Suggestion, recent_pages, suggest
from vaultkit.workflows.reweave.weaving import weave

__all__ = ["Suggestion", "carry_out_link_ticks", "list_for_review", "recent_pages", "suggest", "weave"]
