"""What `vault check` does beyond running the rules: judging staged and uncommitted edits, and `--fix`."""
