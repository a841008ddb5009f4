"""`vault domains`: finding large topics in the atlas (the main durable folder), and giving each a folder."""
