"""`vault doctor`: how healthy a vault is, and mending what has one right answer."""
