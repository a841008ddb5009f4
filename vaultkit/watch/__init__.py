"""`vault watch`: the loop, what it does after each change, and the service that keeps it running."""
