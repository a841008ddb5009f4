"""Merging two versions of a page, or two different pages, into one."""
