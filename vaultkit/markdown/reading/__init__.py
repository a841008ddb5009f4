"""Finding links, headings, claims and other elements in a page's bytes, each with its position."""
