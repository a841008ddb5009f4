"""Finding sentences that report a tweet without a link, and matching each to the real tweet."""
