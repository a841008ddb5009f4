"""Review pages: a feature lists items with tick boxes, and is told which were ticked."""
