"""Scoring, verifying, superseding and archiving pages."""
