"""Answers to questions, built from the vault's own words."""
