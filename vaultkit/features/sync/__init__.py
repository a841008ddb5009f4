"""`vault sync`: Syncthing's rules, its conflict copies, and drafts that come back."""
