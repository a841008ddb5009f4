"""`vault domains`: finding topics that have outgrown the atlas, and giving each a folder."""
