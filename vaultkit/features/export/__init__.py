"""`vault export`: copy a vault's shareable pages to a folder or to Onyx, and keep the copy up to date."""
