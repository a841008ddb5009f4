"""Everything that touches the disk: files, the index and git."""
