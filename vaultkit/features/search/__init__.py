"""`vault search` and `vault context`: who is asking, and which model embeds."""
