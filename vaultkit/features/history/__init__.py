"""`vault log` and `vault undo`: who changed what, and taking it back."""
