"""`vault add` and `vault triage`: how drafts get into intake, and from there to the atlas."""
