"""Living with Syncthing: its rules, its conflict copies, and drafts that come back."""
