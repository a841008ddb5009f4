"""Pure functions over a page's bytes: parsing, link resolution, byte-exact editing and merging."""
