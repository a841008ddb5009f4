"""Scheduled jobs, and notices to a person about them."""
