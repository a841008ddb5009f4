"""What waits for a person, and carrying out what they decide."""
