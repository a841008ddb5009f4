"""Questions about a vault, which change nothing: a page's text, its links, and lists of pages."""
