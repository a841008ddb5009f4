"""Relations between pages, read from what people write: who works at, founded or wrote what, and when."""
