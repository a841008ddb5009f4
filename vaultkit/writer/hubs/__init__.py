"""Hubs: a generated table of contents, `_index.md`, in each durable folder."""
