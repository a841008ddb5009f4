"""BrainWriter: edits that land as one validated commit, or not at all."""
