"""Jobs that run by the clock, and the notices that tell a person about them."""
