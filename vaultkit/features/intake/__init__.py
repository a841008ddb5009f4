"""Drafts and observations: adding them, and promoting them to durable pages."""
