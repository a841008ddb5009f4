"""`vault reweave`: ranking the links that a vault lacks, offering them, and making them."""
