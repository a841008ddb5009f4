"""Absorbing a meeting note, transcript, thread or clip into the pages that it speaks of."""
