"""`vault export`: the shareable part of a vault, kept in step in a folder or in Onyx."""
