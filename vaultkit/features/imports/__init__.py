"""`vault import`: convert files, exports and URLs to documents, and write those as drafts in intake."""
