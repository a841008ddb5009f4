"""`vault import`: a normalizer for each kind of source, and one way for what they give into intake."""
