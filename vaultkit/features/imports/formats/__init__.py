"""One module for each importable format. Each defines `FORMAT`, and is listed in `sources.FORMATS`."""
