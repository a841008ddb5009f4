"""Finding things in a page's bytes, each with its place."""
