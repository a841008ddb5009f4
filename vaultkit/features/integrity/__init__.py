"""`vault integrity`: the checks that need the network, for bare tweets and dead or unverified URLs."""
