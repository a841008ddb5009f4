"""One module for each format that can be imported. Each defines `FORMAT`, and is listed in `sources.FORMATS`."""
