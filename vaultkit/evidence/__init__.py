"""Judges whether a source says what a claim says."""
