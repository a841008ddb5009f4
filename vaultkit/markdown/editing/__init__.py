"""Edits to a page that change only the bytes concerned, and builders of the text they insert."""
