"""The index: a cache of parsed pages, and the views of a vault that read from it."""
