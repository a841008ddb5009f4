"""`vault check` and the pre-commit hook: checking the vault or a staged commit, and `--fix`."""
