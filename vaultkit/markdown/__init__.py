"""Pure functions over the bytes of pages: reading them, resolving their links, splicing edits in."""
