"""Making a folder a vault: `init`, `adopt` and the hook."""
