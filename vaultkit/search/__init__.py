"""Keyword search with SQLite's FTS5, and semantic search with embeddings."""

MODES = ("keyword", "vector", "deep")
