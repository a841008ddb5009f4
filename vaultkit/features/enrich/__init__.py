"""`vault enrich`: add cited facts from the web to a page, within its budget."""
