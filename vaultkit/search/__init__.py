"""Finding pages by their words and by their meaning."""
