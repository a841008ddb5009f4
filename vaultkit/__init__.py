"""Keeps a git-backed markdown vault trustworthy."""
