"""Read-only queries: a page's text, its links, lists of pages, and search."""
